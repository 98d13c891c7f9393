#include "compiler/frontend/Candidates.h"

#include "compiler/frontend/OpenMPUses.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace parloop {

/// Fewer iterations fill no GPU, and with a short body do not pay for threads either.
static constexpr uint64_t FewIterations = 64, FewLightIterations = 1024;

/// Assumes that it starts near 0.
static std::optional<uint64_t> constantCountOf(const ASTContext &Ctx, const Stmt *Loop) {
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(Loop)) {
    const ConstantArrayType *Array = Ctx.getAsConstantArrayType(Range->getRangeInit()->getType());
    return Array ? std::optional(Array->getZExtSize()) : std::nullopt;
  }
  const auto *Test =
      dyn_cast<BinaryOperator>(cast<ForStmt>(Loop)->getCond()->IgnoreParenImpCasts());
  if (!Test || (Test->getOpcode() != BO_LT && Test->getOpcode() != BO_LE))
    return std::nullopt;
  std::optional<llvm::APSInt> Bound = Test->getRHS()->getIntegerConstantExpr(Ctx);
  return Bound && Bound->isStrictlyPositive() ? std::optional(Bound->getLimitedValue())
                                              : std::nullopt;
}

/// Whether each pass through \p S prints or uses a stream.
static bool alwaysDoesInputOrOutput(const Stmt *S) {
  if (!S || isa<IfStmt, SwitchStmt, AbstractConditionalOperator, LambdaExpr>(S))
    return false;
  if (const auto *Call = dyn_cast<CallExpr>(S); Call && Call->getDirectCallee()) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    const CXXRecordDecl *Result = Call->getType()->getAsCXXRecordDecl();
    if ((Callee->isVariadic() && Callee->getIdentifier() && Callee->getName().contains("printf")) ||
        (Result && Result->isInStdNamespace() && Result->getName().ends_with("stream")))
      return true;
  }
  return llvm::any_of(S->children(), alwaysDoesInputOrOutput);
}

bool isEnteredByJump(const FunctionDecl *Function, const Stmt *Loop) {
  return holds(Loop, [&](const Stmt *Part) {
    const auto *Label = dyn_cast<LabelStmt>(Part);
    return Label && holds(Function->getBody(), [&](const Stmt *Use) {
             if (const auto *Address = dyn_cast<AddrLabelExpr>(Use))
               return Address->getLabel() == Label->getDecl();
             const auto *Jump = dyn_cast<GotoStmt>(Use);
             return Jump && Jump->getLabel() == Label->getDecl() &&
                    !holds(Loop, [Jump](const Stmt *Inner) { return Inner == Jump; });
           });
  });
}

/// A mark would part a loop from the label that such a jump names.
static bool namesLoop(const Stmt *S) {
  const auto *Jump = dyn_cast<LoopControlStmt>(S);
  return Jump && Jump->hasLabelTarget();
}

bool isCandidate(const FunctionDecl *Function, const Stmt *S) {
  const Stmt *Body = nullptr;
  if (const auto *For = dyn_cast<ForStmt>(S); For && For->getCond() && For->getInc())
    Body = For->getBody();
  else if (const auto *Range = dyn_cast<CXXForRangeStmt>(S))
    Body = Range->getBody();
  if (!Body || alwaysDoesInputOrOutput(Body) || holds(Body, namesLoop) ||
      isEnteredByJump(Function, S))
    return false;
  std::optional<uint64_t> Count = constantCountOf(Function->getASTContext(), S);
  if (!Count || *Count >= FewLightIterations)
    return true;
  return *Count >= FewIterations && holds(Body, [](const Stmt *Part) {
    return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt, CallExpr>(Part);
  });
}

} // namespace parloop
