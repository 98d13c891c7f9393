#include "compiler/frontend/Candidates.h"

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

static bool holds(const Stmt *S, llvm::function_ref<bool(const Stmt *)> Test) {
  return S && (Test(S) ||
               llvm::any_of(S->children(), [&](const Stmt *Child) { return holds(Child, Test); }));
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

bool isCandidate(const ASTContext &Ctx, const Stmt *S) {
  const Stmt *Body = nullptr;
  if (const auto *For = dyn_cast<ForStmt>(S); For && For->getCond() && For->getInc())
    Body = For->getBody();
  else if (const auto *Range = dyn_cast<CXXForRangeStmt>(S))
    Body = Range->getBody();
  if (!Body || alwaysDoesInputOrOutput(Body))
    return false;
  std::optional<uint64_t> Count = constantCountOf(Ctx, S);
  if (!Count || *Count >= FewLightIterations)
    return true;
  return *Count >= FewIterations && holds(Body, [](const Stmt *Part) {
    return isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt, CallExpr>(Part);
  });
}

} // namespace parloop
