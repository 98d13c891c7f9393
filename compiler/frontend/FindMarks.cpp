#include "compiler/frontend/FindMarks.h"

#include "compiler/frontend/Attributes.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace parloop {
namespace {

class MarkFinder : public DynamicRecursiveASTVisitor {
public:
  explicit MarkFinder(Marks &Found) : Found(Found) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
    ShouldWalkTypesOfTypeLocs = false;
  }

  bool TraverseDecl(Decl *D) override {
    auto *F = dyn_cast_or_null<FunctionDecl>(D);
    if (!F)
      return DynamicRecursiveASTVisitor::TraverseDecl(D);
    if (F->isDependentContext() || F->isConsteval() || !Seen.insert(F).second)
      return true;
    llvm::SaveAndRestore InFunction(Function, F);
    llvm::SaveAndRestore<const clang::Stmt *> InNoLoop(Parent, nullptr);
    return DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool TraverseTypeLoc(TypeLoc, bool) override { return true; }

  bool VisitDeclRefExpr(DeclRefExpr *E) override {
    // A lambda in a default argument or a member's initializer is made anew for each use.
    auto *Method = dyn_cast<CXXMethodDecl>(E->getDecl());
    return !Method || !Method->getParent()->isLambda() || TraverseDecl(Method);
  }

  bool TraverseAttributedStmt(AttributedStmt *S) override {
    MarkedLoop Marked = {.Mark = S, .Loop = S, .Function = Function, .Where = {}};
    SourceLocation Promise;
    for (; isa<AttributedStmt>(Marked.Loop); Marked.Loop = Marked.Mark->getSubStmt()) {
      Marked.Mark = cast<AttributedStmt>(Marked.Loop);
      for (const auto *Note : annotationsOf(Marked.Mark)) {
        if (Note->getAnnotation() == ParallelMark)
          Marked.Where = Note->getLocation();
        else if (Note->getAnnotation() == IndependentMark)
          Promise = Note->getLocation();
      }
    }
    Marked.Promised = Promise.isValid();
    if (Marked.Where.isInvalid()) {
      if (Marked.Promised)
        Found.LonePromises.insert(Promise);
      return TraverseStmt(Marked.Loop);
    }
    if (isa<CompoundStmt>(Marked.Loop)) // A module holds it with its stub already made.
      return true;
    if (!Function) {
      Found.Homeless.insert(Marked.Where);
      return true;
    }
    Found.Functions.insert(Function);
    Found.Loops.insert({Marked.Loop, Marked});
    Found.Parents[Marked.Loop] = Parent;
    llvm::SaveAndRestore<const clang::Stmt *> InLoop(Parent, Marked.Loop);
    return TraverseStmt(Marked.Loop);
  }

  // A block has its own variables, but is no function.
  bool TraverseBlockDecl(BlockDecl *D) override {
    llvm::SaveAndRestore<FunctionDecl *> InNoFunction(Function, nullptr);
    return DynamicRecursiveASTVisitor::TraverseBlockDecl(D);
  }

private:
  static SmallVector<const AnnotateAttr *> annotationsOf(const AttributedStmt *S) {
    SmallVector<const AnnotateAttr *> Notes;
    for (const Attr *A : S->getAttrs())
      if (const auto *Note = dyn_cast<AnnotateAttr>(A))
        Notes.push_back(Note);
    return Notes;
  }

  Marks &Found;
  FunctionDecl *Function = nullptr;
  const clang::Stmt *Parent = nullptr;
  llvm::DenseSet<const FunctionDecl *> Seen;
};

} // namespace

void Marks::addFrom(Decl *D) { MarkFinder(*this).TraverseDecl(D); }

} // namespace parloop
