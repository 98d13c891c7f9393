#include "compiler/frontend/UnusedFunctions.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop {

/// A lambda or a local class counts as part of the function around it.
static const FunctionDecl *outermost(const FunctionDecl *F) {
  while (const auto *Around = dyn_cast_or_null<FunctionDecl>(F->getParentFunctionOrMethod()))
    F = Around;
  return F->getCanonicalDecl();
}

/// Whether \p F gets code only if an expression names it.
static bool needsReference(const FunctionDecl *F) {
  const auto *Method = dyn_cast<CXXMethodDecl>(F);
  if (Method &&
      (Method->isVirtual() || isa<CXXDestructorDecl>(F) || Method->getParent()->isLambda()))
    return false;
  return F->isDefined(F) && (F->isInlined() || F->isTemplateInstantiation()) &&
         !F->getDeclName().isAnyOperatorNewOrDelete() && !F->hasAttr<AsmLabelAttr>() &&
         !F->isMultiVersion() && !F->getASTContext().DeclMustBeEmitted(F);
}

namespace {

class ReferenceFinder : public DynamicRecursiveASTVisitor {
public:
  explicit ReferenceFinder(ASTContext &Ctx) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
    TraverseDecl(Ctx.getTranslationUnitDecl());
    // Some bodies belong to no list of declarations, such as those of a template's friends.
    for (size_t Next = 0; Next < Named.size(); ++Next)
      if (const FunctionDecl *F = Named[Next]->getDefinition())
        TraverseDecl(const_cast<FunctionDecl *>(F));
  }

  llvm::SetVector<const FunctionDecl *> findUsed() {
    llvm::SetVector<const FunctionDecl *> Used;
    Used.insert(nullptr);
    for (const FunctionDecl *F : Seen)
      // Clang may know of a use that was not found here.
      if (F == outermost(F)->getDefinition() &&
          (!needsReference(F) || (F->isUsed() && !Named.contains(F->getCanonicalDecl()))))
        Used.insert(F->getCanonicalDecl());
    for (size_t Next = 0; Next < Used.size(); ++Next)
      Used.insert_range(References[Used[Next]]);
    return Used;
  }

  bool TraverseDecl(Decl *D) override {
    auto *F = dyn_cast_or_null<FunctionDecl>(D);
    if (!F)
      return DynamicRecursiveASTVisitor::TraverseDecl(D);
    if (!F->isThisDeclarationADefinition() || F->isDependentContext() || !Seen.insert(F).second)
      return true;
    llvm::SaveAndRestore InFunction(Function, outermost(F));
    return DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool VisitDeclRefExpr(DeclRefExpr *E) override { return add(E->getDecl()); }
  bool VisitMemberExpr(MemberExpr *E) override { return add(E->getMemberDecl()); }
  bool VisitCXXConstructExpr(CXXConstructExpr *E) override { return add(E->getConstructor()); }
  bool VisitCXXInheritedCtorInitExpr(CXXInheritedCtorInitExpr *E) override {
    return add(E->getConstructor());
  }
  bool VisitAttr(Attr *A) override {
    return !isa<CleanupAttr>(A) || add(cast<CleanupAttr>(A)->getFunctionDecl());
  }

private:
  bool add(const Decl *D) {
    if (const auto *F = dyn_cast_or_null<FunctionDecl>(D)) {
      Named.insert(F->getCanonicalDecl());
      References[Function].push_back(outermost(F));
    }
    return true;
  }

  /// Null outside any function.
  const FunctionDecl *Function = nullptr;
  llvm::DenseMap<const FunctionDecl *, std::vector<const FunctionDecl *>> References;
  llvm::SetVector<const FunctionDecl *> Named;
  llvm::DenseSet<const FunctionDecl *> Seen;
};

} // namespace

llvm::DenseSet<const FunctionDecl *> findUnusedFunctions(ASTContext &Ctx,
                                                         ArrayRef<FunctionDecl *> Functions) {
  llvm::DenseSet<const FunctionDecl *> Unused;
  for (const FunctionDecl *F : Functions)
    if (needsReference(outermost(F)))
      Unused.insert(F);
  // A module's interface keeps its functions for other files.
  if (Unused.empty() || Ctx.getLangOpts().EmitAllDecls || Ctx.getLangOpts().isCompilingModule() ||
      Ctx.getCurrentNamedModule())
    return {};
  llvm::SetVector<const FunctionDecl *> Used = ReferenceFinder(Ctx).findUsed();
  for (const FunctionDecl *F : Functions)
    if (Used.contains(outermost(F)))
      Unused.erase(F);
  return Unused;
}

} // namespace parloop
