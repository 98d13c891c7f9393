#include "compiler/frontend/FindMarks.h"

#include "compiler/frontend/Attributes.h"
#include "compiler/frontend/Candidates.h"
#include "compiler/frontend/OpenMPLoop.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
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
    llvm::SaveAndRestore InUserCode(
        MayMark, (Found.TakesOpenMP || Found.TakesPlainLoops) && !IsInRegion && !F->isImplicit() &&
                     !F->getASTContext().getSourceManager().isInSystemHeader(F->getLocation()));
    return DynamicRecursiveASTVisitor::TraverseDecl(D);
  }

  bool TraverseTypeLoc(TypeLoc, bool) override { return true; }

  bool VisitDeclRefExpr(DeclRefExpr *E) override {
    // A lambda in a default argument or a member's initializer is made anew for each use.
    auto *Method = dyn_cast<CXXMethodDecl>(E->getDecl());
    return !Method || !Method->getParent()->isLambda() || TraverseDecl(Method);
  }

  bool VisitStmt(clang::Stmt *S) override {
    if (!MayMark || isa<AttributedStmt, clang::Expr, DeclStmt, OMPExecutableDirective>(S))
      return true;
    for (clang::Stmt *&Child : S->children())
      if (Child)
        Child = withMarks(Child);
    return true;
  }

  // The threads of a region are busy already.
  bool TraverseStmt(clang::Stmt *S) override {
    const auto *Region = dyn_cast_or_null<OMPExecutableDirective>(S);
    if (Found.TakesOpenMP && isa_and_present<OMPForDirective, OMPForSimdDirective>(Region) &&
        !IsInDirective)
      Found.LeftToOpenMP.insert(Region->getBeginLoc());
    bool IsRegion = Region && Region->getDirectiveKind() != llvm::omp::OMPD_target_data;
    llvm::SaveAndRestore Inside(IsInRegion, IsInRegion || IsRegion);
    llvm::SaveAndRestore Stop(MayMark, MayMark && !IsRegion);
    return DynamicRecursiveASTVisitor::TraverseStmt(S);
  }

  bool TraverseAttributedStmt(AttributedStmt *S) override {
    MarkedLoop Marked = {.Mark = S, .Loop = S, .Function = Function, .Where = {}};
    SourceLocation Promise;
    for (; isa<AttributedStmt>(Marked.Loop); Marked.Loop = Marked.Mark->getSubStmt()) {
      Marked.Mark = cast<AttributedStmt>(Marked.Loop);
      for (const auto *Note : annotationsOf(Marked.Mark)) {
        Marked.IsFound |= Note->getAnnotation() == FoundMark;
        if (Note->getAnnotation() == ParallelMark || Note->getAnnotation() == FoundMark)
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
    clang::Stmt *Whole = Marked.Loop;
    if (auto *Directive = dyn_cast<OMPExecutableDirective>(Whole)) {
      Marked.OpenMP = std::make_shared<OpenMPLoop>(Directive);
      Marked.Loop = Marked.OpenMP->Loop;
      Marked.Where = Marked.OpenMP->Where;
      Marked.Promised = true;
    }
    Found.Functions.insert(Function);
    Found.Loops.insert({Marked.Loop, Marked});
    Found.Parents[Marked.Loop] = Parent;
    llvm::SaveAndRestore<const clang::Stmt *> InLoop(Parent, Marked.OpenMP ? nullptr : Marked.Loop);
    llvm::SaveAndRestore InDirective(IsInDirective, IsInDirective || Marked.OpenMP);
    return TraverseStmt(Whole);
  }

  // A block has its own variables, but is no function.
  bool TraverseBlockDecl(BlockDecl *D) override {
    llvm::SaveAndRestore<FunctionDecl *> InNoFunction(Function, nullptr);
    llvm::SaveAndRestore Stop(MayMark, false);
    return DynamicRecursiveASTVisitor::TraverseBlockDecl(D);
  }

private:
  clang::Stmt *mark(clang::Stmt *S) const {
    ASTContext &Ctx = Function->getASTContext();
    return AttributedStmt::Create(
        Ctx, S->getBeginLoc(),
        AnnotateAttr::CreateImplicit(Ctx, FoundMark, nullptr, 0, S->getBeginLoc()), S);
  }

  clang::Stmt *withMarks(clang::Stmt *S) const {
    auto *Directive = Found.TakesOpenMP ? dyn_cast<OMPExecutableDirective>(S) : nullptr;
    if (!Directive)
      return Found.TakesPlainLoops && isCandidate(Function, S) ? mark(S) : S;
    return replaceSharedLoops(Directive, Function,
                              [this](clang::Stmt *Part) { return mark(Part); });
  }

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
  bool MayMark = false, IsInRegion = false, IsInDirective = false;
  llvm::DenseSet<const FunctionDecl *> Seen;
};

} // namespace

void Marks::addFrom(Decl *D) { MarkFinder(*this).TraverseDecl(D); }

} // namespace parloop
