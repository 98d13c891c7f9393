#include "compiler/frontend/lower/Workspaces.h"

#include "compiler/frontend/lower/LocalVariables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/Builtins.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace clang;

namespace parloop {

/// With the usual allocator and layout, and elements that have no destructors.
static bool isPlainVector(const ASTContext &Ctx, QualType T) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(T->getAsCXXRecordDecl());
  if (!Class || !Class->isInStdNamespace() || Class->getName() != "vector" ||
      T->isIncompleteType() || Ctx.getTypeSize(T) != 3 * Ctx.getTypeSize(Ctx.VoidPtrTy))
    return false;
  const CXXRecordDecl *Allocator = Class->getTemplateArgs()[1].getAsType()->getAsCXXRecordDecl();
  return Allocator && Allocator->isInStdNamespace() && Allocator->getName() == "allocator" &&
         !Class->getTemplateArgs()[0].getAsType().isDestructedType();
}

static bool names(const Expr *E, const VarDecl *V) {
  const auto *Name = dyn_cast<DeclRefExpr>(E->IgnoreParenCasts());
  return Name && Name->getDecl() == V;
}

static unsigned countUses(const Stmt *S, const VarDecl *V) {
  VariableUses Uses;
  Uses.add(S);
  return Uses.all(V);
}

static bool callsMethod(const Stmt *S, ArrayRef<StringRef> Names, const VarDecl *Of = nullptr) {
  const auto *Call = dyn_cast<CXXMemberCallExpr>(S);
  const CXXMethodDecl *Method = Call ? Call->getMethodDecl() : nullptr;
  return Method && Method->getIdentifier() && llvm::is_contained(Names, Method->getName()) &&
         (!Of || names(Call->getImplicitObjectArgument(), Of));
}

static unsigned builtinOf(const Stmt *S) {
  return isa<CallExpr>(S) ? cast<CallExpr>(S)->getBuiltinCallee() : 0;
}

static bool isFresh(const Expr *E, ASTContext &Ctx) {
  E = E->IgnoreParenCasts();
  const auto *New = dyn_cast<CXXNewExpr>(E);
  return E->isNullPointerConstant(Ctx, Expr::NPC_NeverValueDependent) ||
         (New && New->getOperatorNew()->isReplaceableGlobalAllocationFunction()) ||
         llvm::is_contained({Builtin::BImalloc, Builtin::BIcalloc, Builtin::BIaligned_alloc},
                            builtinOf(E));
}

/// Whether \p S itself has a use of \p V that neither reads its memory nor gives it away.
static bool managesMemory(const Stmt *S, const VarDecl *V) {
  if (const auto *Delete = dyn_cast<CXXDeleteExpr>(S))
    return names(Delete->getArgument(), V) && !Delete->getDestroyedType().isDestructedType();
  if (const auto *Not = dyn_cast<UnaryOperator>(S))
    return Not->getOpcode() == UO_LNot && names(Not->getSubExpr(), V);
  if (const auto *Binary = dyn_cast<BinaryOperator>(S))
    return Binary->isEqualityOp() && names(Binary->getLHS(), V);
  return callsMethod(S, {"reserve", "resize", "assign", "clear"}, V) ||
         (builtinOf(S) == Builtin::BIfree && names(cast<CallExpr>(S)->getArg(0), V));
}

static unsigned countManaging(const Stmt *S, const VarDecl *V, const Stmt *Loop) {
  if (!S || S == Loop)
    return 0;
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(S);
      Size && !Size->getTypeOfArgument()->isVariablyModifiedType())
    return countUses(S, V);
  unsigned Count = managesMemory(S, V);
  for (const Stmt *Child : S->children()) {
    // Only an assignment that is a statement has a value that nobody keeps.
    const auto *Set = isa<CompoundStmt>(S) ? dyn_cast<BinaryOperator>(Child) : nullptr;
    Count += Set && Set->getOpcode() == BO_Assign && names(Set->getLHS(), V) &&
             isFresh(Set->getRHS(), V->getASTContext());
    Count += countManaging(Child, V, Loop);
  }
  return Count;
}

bool isWorkspace(const VarDecl *V, const Stmt *Loop) {
  ASTContext &Ctx = V->getASTContext();
  if (isa<ParmVarDecl>(V) || V->isNRVOVariable())
    return false;
  const Expr *Init = V->getInit();
  // A vector that is moved from another may have had pointers taken into it.
  const auto *Made = Init ? dyn_cast<CXXConstructExpr>(Init->IgnoreImplicit()) : nullptr;
  bool Owns = V->getType()->isPointerType()
                  ? !Init || isFresh(Init, Ctx)
                  : isPlainVector(Ctx, V->getType()) && Made &&
                        llvm::none_of(Made->arguments(), [&](const Expr *Argument) {
                          return Ctx.hasSameUnqualifiedType(Argument->getType(), V->getType());
                        });
  const Stmt *Function = cast<FunctionDecl>(V->getDeclContext())->getBody();
  return Owns && countUses(Function, V) == countUses(Loop, V) + countManaging(Function, V, Loop);
}

static bool asksCapacity(const Stmt *S, llvm::SmallPtrSetImpl<const Stmt *> &Seen) {
  if (!S)
    return false;
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (Callee && !Callee->getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace() &&
      Seen.insert(Callee->getBody()).second && asksCapacity(Callee->getBody(), Seen))
    return true;
  return callsMethod(S, {"capacity"}) ||
         llvm::any_of(S->children(), [&](const Stmt *Child) { return asksCapacity(Child, Seen); });
}

static bool emptiesFirst(const Stmt *S, const VarDecl *V, unsigned Depth = 0) {
  if (const auto *Block = dyn_cast<CompoundStmt>(S)) {
    // What comes before may skip the rest of a callee, and leave the vector to its caller.
    for (const Stmt *Child : Block->body()) {
      if (countUses(Child, V))
        return emptiesFirst(Child, V, Depth);
      if (Depth != 0 && !isa<DeclStmt, Expr>(Child))
        return false;
    }
    return false;
  }
  const auto *E = dyn_cast<Expr>(S);
  const auto *Call = E ? dyn_cast<CallExpr>(E->IgnoreImplicit()) : nullptr;
  if (!Call || countUses(S, V) != 1)
    return false;
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Call);
  if (callsMethod(Call, {"clear", "assign"}, V) ||
      (Operator && Operator->getOperator() == OO_Equal && names(Call->getArg(0), V)))
    return true;
  const FunctionDecl *Callee = Call->getDirectCallee();
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
  constexpr unsigned MaxDepth = 8;
  if (!Callee || Operator || (Method && Method->isVirtual()) || !Callee->hasBody(Callee) ||
      Depth == MaxDepth)
    return false;
  for (auto [Argument, Parameter] : llvm::zip(Call->arguments(), Callee->parameters()))
    if (names(Argument, V) && Parameter->getType()->isLValueReferenceType())
      return emptiesFirst(Callee->getBody(), Parameter, Depth + 1);
  return false;
}

static bool hasGoto(const Stmt *S) {
  return S && (isa<GotoStmt>(S) || llvm::any_of(S->children(), hasGoto));
}

bool isEmptiedFirst(const VarDecl *V, const Stmt *Body) {
  llvm::SmallPtrSet<const Stmt *, 8> Seen;
  return isPlainVector(V->getASTContext(), V->getType()) && emptiesFirst(Body, V) &&
         !hasGoto(Body) && !asksCapacity(Body, Seen);
}

} // namespace parloop
