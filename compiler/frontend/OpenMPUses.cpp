#include "compiler/frontend/OpenMPUses.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ExprOpenMP.h"

using namespace clang;

namespace parloop {

bool holds(const clang::Stmt *S, llvm::function_ref<bool(const clang::Stmt *)> Test) {
  return S && (Test(S) || llvm::any_of(S->children(), [&](const clang::Stmt *Child) {
                 return holds(Child, Test);
               }));
}

/// Whether \p Holds for each mention of \p V, given the nodes around it.
static bool allUses(const clang::Stmt *S, const VarDecl *V,
                    llvm::function_ref<bool(ArrayRef<const clang::Stmt *>)> Holds,
                    SmallVectorImpl<const clang::Stmt *> &Around) {
  if (const auto *Name = dyn_cast<DeclRefExpr>(S))
    return Name->getDecl() != V || Holds(Around);
  if (const auto *Directive = dyn_cast<OMPExecutableDirective>(S))
    return !Directive->hasAssociatedStmt() || allUses(Directive->getRawStmt(), V, Holds, Around);
  Around.push_back(S);
  bool All = llvm::all_of(S->children(), [&](const clang::Stmt *Child) {
    return !Child || allUses(Child, V, Holds, Around);
  });
  Around.pop_back();
  return All;
}

/// Whether \p IsFine holds, at each mention of \p V, for the operation on it or on its element.
static bool isAlwaysUsed(const clang::Stmt *Code, const VarDecl *V, bool FollowsPointer,
                         llvm::function_ref<bool(const clang::Stmt *)> IsFine) {
  SmallVector<const clang::Stmt *> Around;
  auto Holds = [&](ArrayRef<const clang::Stmt *> Path) {
    bool IsPointer = FollowsPointer && V->getType()->isPointerType();
    for (const clang::Stmt *Outer : llvm::reverse(Path)) {
      const auto *Cast = dyn_cast<ImplicitCastExpr>(Outer);
      const auto *Member = dyn_cast<MemberExpr>(Outer);
      if (!isa<ParenExpr, ArraySubscriptExpr>(Outer) &&
          !(Member && isa<FieldDecl>(Member->getMemberDecl())) &&
          !(Cast && (Cast->getCastKind() == CK_ArrayToPointerDecay ||
                     Cast->getCastKind() == CK_NoOp || std::exchange(IsPointer, false))))
        return IsFine(Outer);
    }
    return false;
  };
  return V && allUses(Code, V, Holds, Around);
}

bool isMentionedIn(const clang::Stmt *Code, const VarDecl *V) {
  return !isAlwaysUsed(Code, V, /*FollowsPointer=*/false,
                       [](const clang::Stmt *) { return false; });
}

static bool isRead(const clang::Stmt *Operation) {
  const auto *Cast = dyn_cast<CastExpr>(Operation);
  return Cast && Cast->getCastKind() == CK_LValueToRValue;
}

bool isOnlyReadIn(const clang::Stmt *Code, const VarDecl *V) {
  return isAlwaysUsed(Code, V, /*FollowsPointer=*/false, isRead);
}

bool isOnlyAddedTo(const clang::Stmt *Code, const VarDecl *V) {
  return isAlwaysUsed(Code, V, /*FollowsPointer=*/true, [](const clang::Stmt *Operation) {
    const auto *Binary = dyn_cast<CompoundAssignOperator>(Operation);
    const auto *Unary = dyn_cast<UnaryOperator>(Operation);
    return (Binary &&
            (Binary->getOpcode() == BO_AddAssign || Binary->getOpcode() == BO_SubAssign)) ||
           (Unary && Unary->isIncrementDecrementOp());
  });
}

bool isOnlyFlagIn(const clang::Stmt *Code, const VarDecl *V) {
  return isAlwaysUsed(Code, V, /*FollowsPointer=*/false, [](const clang::Stmt *Operation) {
    const auto *Assign = dyn_cast<BinaryOperator>(Operation);
    return isRead(Operation) || (Assign && Assign->getOpcode() == BO_Assign &&
                                 Assign->getRHS()->isKnownToHaveBooleanValue());
  });
}

bool hasNoAlias(const FunctionDecl *Function, const VarDecl *V) {
  if (V->getType().isConstQualified())
    return true;
  return V->hasLocalStorage() && isDeclaredIn(Function, V) && !V->getType()->isReferenceType() &&
         isAlwaysUsed(Function->getBody(), V, /*FollowsPointer=*/false,
                      [](const clang::Stmt *Operation) {
                        const auto *Binary = dyn_cast<BinaryOperator>(Operation);
                        const auto *Unary = dyn_cast<UnaryOperator>(Operation);
                        return isRead(Operation) || (Binary && Binary->isAssignmentOp()) ||
                               (Unary && Unary->isIncrementDecrementOp());
                      });
}

/// Whether \p S might read \p V while it is not set. Updates \p IsSet to what is sure after \p S.
static bool readsUnset(const clang::Stmt *S, const VarDecl *V, bool &IsSet) {
  if (!S || IsSet)
    return false;
  if (const auto *Name = dyn_cast<DeclRefExpr>(S))
    return Name->getDecl() == V;
  if (const auto *Directive = dyn_cast<OMPExecutableDirective>(S))
    return Directive->hasAssociatedStmt() && readsUnset(Directive->getRawStmt(), V, IsSet);
  if (const auto *If = dyn_cast<IfStmt>(S)) {
    if (readsUnset(If->getInit(), V, IsSet) ||
        readsUnset(If->getConditionVariableDeclStmt(), V, IsSet) ||
        readsUnset(If->getCond(), V, IsSet))
      return true;
    bool InElse = IsSet;
    bool Reads = readsUnset(If->getThen(), V, IsSet) || readsUnset(If->getElse(), V, InElse);
    IsSet &= InElse;
    return Reads;
  }
  const auto *Binary = dyn_cast<BinaryOperator>(S);
  bool IsArray = V->getType()->isArrayType();
  if (Binary && Binary->getOpcode() == BO_Assign) {
    const clang::Expr *Target = Binary->getLHS()->IgnoreParenImpCasts();
    while (IsArray && isa<ArraySubscriptExpr>(Target))
      Target = cast<ArraySubscriptExpr>(Target)->getBase()->IgnoreParenImpCasts();
    if (const auto *Name = dyn_cast<DeclRefExpr>(Target); Name && Name->getDecl() == V) {
      bool Reads = readsUnset(Binary->getRHS(), V, IsSet);
      IsSet = true;
      return Reads;
    }
  }
  // In these, only the first part is sure to run.
  bool Branches = isa<AbstractConditionalOperator, SwitchStmt, LambdaExpr, CXXTryStmt>(S) ||
                  (Binary && Binary->isLogicalOp()) ||
                  (!IsArray && isa<ForStmt, WhileStmt, CXXForRangeStmt>(S));
  SmallVector<const clang::Stmt *> Parts(S->children());
  if (isa<ForStmt>(S)) // The step follows the body.
    std::swap(Parts.back(), Parts[Parts.size() - 2]);
  bool Before = IsSet, Later = IsSet;
  for (auto [Position, Part] : llvm::enumerate(Parts)) {
    if (isa_and_present<SwitchCase, LabelStmt>(Part))
      IsSet = Before;
    if (Position == 1)
      Later = IsSet;
    if (isa<AbstractConditionalOperator>(S))
      Later = IsSet;
    if (readsUnset(Part, V, Branches && Position != 0 ? Later : IsSet))
      return true;
  }
  return false;
}

bool mayReadEarlierValue(const clang::Stmt *Code, const VarDecl *V) {
  bool IsSet = false;
  return readsUnset(Code, V, IsSet);
}

bool isDeclaredIn(const FunctionDecl *Function, const VarDecl *V) {
  const DeclContext *Owner = V->getDeclContext();
  while (isa<CapturedDecl>(Owner))
    Owner = Owner->getParent();
  return Owner == Function;
}

bool isDeclaredIn(const OMPExecutableDirective *Directive, const VarDecl *V) {
  const auto *Region = cast<CapturedStmt>(Directive->getAssociatedStmt());
  return isa<CapturedDecl>(V->getDeclContext()) &&
         !V->getDeclContext()->Encloses(Region->getCapturedDecl()->getDeclContext());
}

clang::Expr *asWritten(const clang::Expr *Operand) {
  const auto *Name = dyn_cast<DeclRefExpr>(Operand->IgnoreParenImpCasts());
  const auto *Moved = Name ? dyn_cast<OMPCapturedExprDecl>(Name->getDecl()) : nullptr;
  return const_cast<clang::Expr *>(Moved && Moved->hasInit() ? Moved->getInit() : Operand);
}

static bool isLibraryQuery(const FunctionDecl *Callee) {
  if (const auto *Method = dyn_cast<CXXMethodDecl>(Callee))
    return Method->isConst() && Method->getParent()->isInStdNamespace() &&
           !Method->isOverloadedOperator();
  StringRef Name = Callee->getIdentifier() ? Callee->getName() : "";
  return Callee->isInStdNamespace() ? Name == "min" || Name == "max"
                                    : Name == "omp_get_max_threads" || Name == "omp_get_num_procs";
}

bool isPure(const clang::Stmt *S, unsigned Depth) {
  constexpr unsigned MostCalls = 4;
  if (const auto *Call = dyn_cast<CallExpr>(S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
    const auto *Body = dyn_cast_or_null<CompoundStmt>(Callee ? Callee->getBody() : nullptr);
    if (!(Callee && isLibraryQuery(Callee)) &&
        (!Body || (Method && Method->isVirtual()) || Body->size() != 1 || Depth == MostCalls ||
         !isPure(Body->body_front(), Depth + 1)))
      return false;
  } else if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
    const auto *V = dyn_cast<VarDecl>(Name->getDecl());
    return !V || (!V->getTLSKind() && !V->hasAttr<OMPThreadPrivateDeclAttr>());
  } else if (const auto *Binary = dyn_cast<BinaryOperator>(S);
             Binary ? Binary->isAssignmentOp()
             : isa<UnaryOperator>(S)
                 ? cast<UnaryOperator>(S)->isIncrementDecrementOp()
                 : !isa<ReturnStmt, ParenExpr, CastExpr, MemberExpr, CXXThisExpr,
                        ArraySubscriptExpr, IntegerLiteral, FloatingLiteral, CXXBoolLiteralExpr,
                        CXXNullPtrLiteralExpr, ConditionalOperator, ArraySectionExpr, FullExpr,
                        MaterializeTemporaryExpr, SubstNonTypeTemplateParmExpr>(S)) {
    return false;
  }
  return llvm::all_of(S->children(),
                      [&](const clang::Stmt *Child) { return !Child || isPure(Child, Depth); });
}

bool hasSideEffects(const OMPClause *Clause, const ASTContext &Ctx) {
  return llvm::any_of(Clause->children(), [&](const clang::Stmt *Operand) {
    const clang::Expr *Written = Operand ? asWritten(cast<clang::Expr>(Operand)) : nullptr;
    return Written && Written->HasSideEffects(Ctx) && !isPure(Written);
  });
}

} // namespace parloop
