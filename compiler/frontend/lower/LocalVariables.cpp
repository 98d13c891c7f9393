#include "compiler/frontend/lower/LocalVariables.h"

#include "compiler/frontend/OpenMPLoop.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Analysis/Analyses/LiveVariables.h"
#include "clang/Analysis/AnalysisDeclContext.h"
#include "clang/Analysis/CFG.h"

using namespace clang;

namespace parloop {

/// The operand that \p E assigns, if it is an assignment, an increment or a decrement.
static const clang::Expr *targetOf(const clang::Stmt *S) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(S); Binary && Binary->isAssignmentOp())
    return Binary->getLHS();
  if (const auto *Unary = dyn_cast<UnaryOperator>(S); Unary && Unary->isIncrementDecrementOp())
    return Unary->getSubExpr();
  return nullptr;
}

void VariableUses::addDirect(const clang::Expr *Place) {
  Place = Place->IgnoreParens();
  if (const auto *Full = dyn_cast<FullExpr>(Place))
    return addDirect(Full->getSubExpr());
  if (!Place->isGLValue())
    return;
  if (const auto *Name = dyn_cast<DeclRefExpr>(Place)) {
    ++Direct[Name->getDecl()];
  } else if (const clang::Expr *Target = targetOf(Place)) {
    addDirect(Target);
  } else if (const auto *Comma = dyn_cast<BinaryOperator>(Place); Comma && Comma->isCommaOp()) {
    addDirect(Comma->getRHS());
  } else if (const auto *Choice = dyn_cast<ConditionalOperator>(Place)) {
    addDirect(Choice->getTrueExpr());
    addDirect(Choice->getFalseExpr());
  }
}

void VariableUses::addDirectUses(const clang::Stmt *S) {
  const auto *Cast = dyn_cast<CastExpr>(S);
  if (Cast && (Cast->getCastKind() == CK_LValueToRValue || Cast->getCastKind() == CK_ToVoid)) {
    addDirect(Cast->getSubExpr());
  } else if (const clang::Expr *Target = targetOf(S); Target && cast<clang::Expr>(S)->isPRValue()) {
    addDirect(Target);
  } else if (const auto *Comma = dyn_cast<BinaryOperator>(S); Comma && Comma->isCommaOp()) {
    addDirect(Comma->getLHS());
  } else if (isa<CompoundStmt, IfStmt, ForStmt, WhileStmt, DoStmt, CXXForRangeStmt, SwitchCase,
                 LabelStmt, AttributedStmt>(S)) {
    for (const clang::Stmt *Child : S->children())
      if (const auto *Discarded = dyn_cast_or_null<clang::Expr>(Child))
        addDirect(Discarded);
  }
}

void VariableUses::addLengths(QualType T) {
  for (; !T.isNull() && T->isVariablyModifiedType();
       T = T->isArrayType() ? T->getAsArrayTypeUnsafe()->getElementType() : T->getPointeeType()) {
    const auto *Array = dyn_cast_or_null<VariableArrayType>(T->getAsArrayTypeUnsafe());
    if (!Array)
      continue;
    VariableUses Length;
    Length.add(Array->getSizeExpr());
    for (auto [V, Count] : Length.All) {
      InTypes.insert(V);
      All[V] += Length.escaping(V);
    }
  }
}

void VariableUses::add(const clang::Stmt *Code) {
  if (const auto *Discarded = dyn_cast_or_null<clang::Expr>(Code))
    addDirect(Discarded);
  llvm::SmallVector<const clang::Stmt *> Pending = {Code};
  // Clang shares some nodes between parents, and each must count once.
  llvm::DenseSet<const clang::Stmt *> Seen;
  while (!Pending.empty()) {
    const clang::Stmt *S = Pending.pop_back_val();
    if (!S || !Seen.insert(S).second)
      continue;
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      ++All[Name->getDecl()];
    if (const auto *Call = dyn_cast<CallExpr>(S))
      HiddenJumps |= Call->getCalleeDecl() && Call->getCalleeDecl()->hasAttr<ReturnsTwiceAttr>();
    HiddenJumps |= isa<CXXTryStmt, CoroutineBodyStmt, OMPExecutableDirective>(S);
    if (const auto *Name =
            dyn_cast_or_null<DeclRefExpr>(targetOf(S) ? targetOf(S)->IgnoreParens() : nullptr))
      Assigned.insert(Name->getDecl());
    // A marked directive has the addresses of its variables only while its stub has not.
    const auto *Mark = dyn_cast<AttributedStmt>(S);
    if (const auto *Shared = Mark ? dyn_cast<OMPExecutableDirective>(Mark->getSubStmt()) : nullptr;
        Shared && isa<AnnotateAttr>(Mark->getAttrs()[0])) {
      HiddenJumps = true;
      Regions.push_back(Shared);
      Pending.push_back(sharedLoopOf(Shared));
      continue;
    }
    if (const auto *Region = dyn_cast<OMPExecutableDirective>(S)) {
      Regions.push_back(Region);
      for (const OMPClause *Clause : Region->clauses())
        if (!isa<OMPPrivateClause>(Clause))
          llvm::append_range(Pending, Clause->children());
    }
    if (const auto *Region = dyn_cast<CapturedStmt>(S))
      Pending.push_back(Region->getCapturedStmt());
    if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      for (const Decl *D : Declaration->decls()) {
        if (const auto *Alias = dyn_cast<TypedefNameDecl>(D))
          addLengths(Alias->getUnderlyingType());
        else if (const auto *Variable = dyn_cast<VarDecl>(D))
          addLengths(Variable->getType());
      }
    if (isa<ExplicitCastExpr, CompoundLiteralExpr, VAArgExpr>(S))
      addLengths(cast<clang::Expr>(S)->getType());
    if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(S))
      addLengths(Size->getTypeOfArgument());
    addDirectUses(S);
    llvm::append_range(Pending, S->children());
  }
}

bool VariableUses::isInRegion(const clang::Stmt *S) const {
  for (llvm::SmallVector<const clang::Stmt *> Pending(Regions.begin(), Regions.end());
       !Pending.empty();) {
    const clang::Stmt *Next = Pending.pop_back_val();
    if (Next == S)
      return true;
    if (const auto *Region = dyn_cast_or_null<CapturedStmt>(Next))
      Pending.push_back(Region->getCapturedStmt());
    else if (Next)
      llvm::append_range(Pending, Next->children());
  }
  return false;
}

LocalVariables::LocalVariables(const FunctionDecl *Function) : Function(Function) {
  Uses.add(Function->getBody());
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Function))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      Uses.add(Initializer->getInit());
}

LocalVariables::~LocalVariables() = default;

bool LocalVariables::isReadAfter(const clang::Stmt *Loop, const VarDecl *V) {
  if (Uses.hasHiddenJumps() || Uses.isInType(V))
    return true;
  if (!Analyses) {
    Analyses = std::make_unique<AnalysisDeclContext>(nullptr, Function);
    Analyses->getCFGBuildOptions().setAllAlwaysAdd().PruneTriviallyFalseEdges = false;
    Liveness = Analyses->getAnalysis<LiveVariables>();
    if (Liveness)
      for (const CFGBlock *Block : *Analyses->getCFG())
        LoopTests[Block->getTerminatorStmt()] = Block;
  }
  const CFGBlock *Test = LoopTests.lookup(Loop);
  return !Test || Liveness->isLive(Test, V);
}

bool LocalVariables::mayRunAgain(const clang::Stmt *Loop, const VarDecl *V) const {
  // Each statement goes with the innermost loop around it.
  llvm::SmallVector<std::pair<const clang::Stmt *, const clang::Stmt *>> Pending = {
      {Function->getBody(), nullptr}};
  const clang::Stmt *AroundLoop = nullptr, *AroundVariable = Loop;
  while (!Pending.empty()) {
    auto [S, Around] = Pending.pop_back_val();
    if (isa<LabelStmt>(S))
      return true;
    if (S == Loop)
      AroundLoop = Around;
    const auto *Declaration = dyn_cast<DeclStmt>(S);
    if (Declaration && llvm::is_contained(Declaration->decls(), V))
      AroundVariable = Around;
    bool Repeats = isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(S);
    // What a loop's header declares outlives its iterations.
    for (const clang::Stmt *Child : S->children())
      if (Child)
        Pending.emplace_back(Child, Repeats && !isa<DeclStmt>(Child) ? S : Around);
  }
  return Uses.hasHiddenJumps() || AroundLoop != AroundVariable;
}

} // namespace parloop
