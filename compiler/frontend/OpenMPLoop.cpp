#include "compiler/frontend/OpenMPLoop.h"

#include "compiler/frontend/OpenMPUses.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;
using namespace llvm::omp;

namespace parloop {

const ASTContext &OpenMPLoop::context() const {
  return Original->getInnermostCapturedStmt()->getCapturedDecl()->getASTContext();
}

bool OpenMPLoop::isPrivate(const VarDecl *V) const {
  return llvm::is_contained(llvm::map_range(Privates, std::mem_fn(&Private::Variable)), V);
}

const VarDecl *OpenMPLoop::variableIn(const clang::Expr *Item) {
  const auto *Name = dyn_cast<DeclRefExpr>(Item->IgnoreParenImpCasts());
  const auto *V = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  if (V && !isa<OMPCapturedExprDecl>(V))
    return V;
  Obstacle = "a member or an element in a clause";
  return nullptr;
}

static std::optional<Combiner> combinerOf(const OMPReductionClause *Clause) {
  return llvm::StringSwitch<std::optional<Combiner>>(Clause->getNameInfo().getAsString())
      .Cases({"operator+", "operator-"}, Combiner::Add)
      .Case("operator*", Combiner::Mul)
      .Cases({"operator&", "operator&&"}, Combiner::And)
      .Cases({"operator|", "operator||"}, Combiner::Or)
      .Case("operator^", Combiner::Xor)
      .Case("min", Combiner::Min)
      .Case("max", Combiner::Max)
      .Default(std::nullopt);
}

void OpenMPLoop::addReduction(const OMPReductionClause *Clause) {
  std::optional<Combiner> Combine = combinerOf(Clause);
  OverloadedOperatorKind Operator = Clause->getNameInfo().getName().getCXXOverloadedOperator();
  bool IsLogical = Operator == OO_AmpAmp || Operator == OO_PipePipe;
  for (auto [Item, Operation] : llvm::zip(Clause->varlist(), Clause->reduction_ops())) {
    const clang::Expr *Whole = Item->IgnoreParenImpCasts();
    while (const auto *Section = dyn_cast<ArraySectionExpr>(Whole))
      Whole = Section->getBase()->IgnoreParenImpCasts();
    const VarDecl *V = variableIn(Whole);
    if (!V)
      return;
    bool IsScalar = V->getType().getNonReferenceType()->isRealType();
    if (!Combine || isa<CallExpr>(Operation->IgnoreImplicit()) ||
        Clause->getModifier() == OMPC_REDUCTION_inscan ||
        Clause->getModifier() == OMPC_REDUCTION_task ||
        (IsLogical && !V->getType().getNonReferenceType()->isBooleanType() &&
         !isOnlyFlagIn(Loop, V)) ||
        (!IsScalar && (Combine != Combiner::Add || !isOnlyAddedTo(Loop, V))))
      Obstacle = "this kind of reduction of '" + V->getNameAsString() + "'";
    else if (IsScalar)
      Reductions.emplace_back(V, *Combine);
    SharesUpdates |= !IsScalar;
  }
}

static bool isCopiedByBytes(const VarDecl *V) {
  return V->getType().getNonReferenceType().isTriviallyCopyableType(V->getASTContext());
}

static bool makesChunks(const OMPClause *Clause, const ASTContext &Ctx) {
  auto IsOne = [&](const clang::Stmt *Operand) {
    std::optional<llvm::APSInt> Value = cast<clang::Expr>(Operand)->getIntegerConstantExpr(Ctx);
    return Value && *Value == 1;
  };
  if (isa<OMPNumTeamsClause, OMPThreadLimitClause>(Clause))
    return llvm::all_of(Clause->children(), IsOne);
  return isa<OMPScheduleClause, OMPDistScheduleClause>(Clause) &&
         llvm::any_of(Clause->children(),
                      [&](const clang::Stmt *Size) { return Size && !IsOne(Size); });
}

void OpenMPLoop::addClause(const OMPClause *Clause, std::vector<const VarDecl *> &Shared) {
  if (hasSideEffects(Clause, context()))
    Obstacle = "a clause with side effects";
  HasChunks |= makesChunks(Clause, context());
  if (const auto *List = dyn_cast<OMPPrivateClause>(Clause)) {
    for (auto [Item, Copy] : llvm::zip(List->varlist(), List->private_copies()))
      if (const VarDecl *V = variableIn(Item))
        Privates.push_back({V, V->getType()->getBaseElementTypeUnsafe()->isScalarType()
                                   ? nullptr
                                   : variableIn(Copy)});
  } else if (const auto *List = dyn_cast<OMPFirstprivateClause>(Clause)) {
    for (const clang::Expr *Item : List->varlist())
      if (const VarDecl *V = variableIn(Item); V && !(isOnlyReadIn(Loop, V) && isCopiedByBytes(V)))
        Privates.push_back({V, nullptr, /*StartsAsOriginal=*/true});
  } else if (const auto *List = dyn_cast<OMPLastprivateClause>(Clause)) {
    // Every iteration then works on the variable itself, which no constructor has made afresh.
    SharesUpdates = true;
    for (const clang::Expr *Item : List->varlist()) {
      Shared.push_back(variableIn(Item));
      if (!Item->getType().isTrivialType(context()))
        Obstacle = "an object with a constructor in 'lastprivate'";
    }
  } else if (const auto *List = dyn_cast<OMPReductionClause>(Clause)) {
    addReduction(List);
  } else if (const auto *If = dyn_cast<OMPIfClause>(Clause)) {
    Conditions.push_back(asWritten(If->getCondition()));
  } else if (const auto *Count = dyn_cast<OMPNumThreadsClause>(Clause)) {
    ThreadCounts.push_back(asWritten(Count->getNumThreads()));
  } else if (!isa<OMPSharedClause, OMPDefaultClause, OMPCollapseClause, OMPScheduleClause,
                  OMPDistScheduleClause, OMPProcBindClause, OMPOrderClause, OMPBindClause,
                  OMPSimdlenClause, OMPAlignedClause, OMPNontemporalClause, OMPMapClause,
                  OMPDefaultmapClause, OMPDeviceClause, OMPIsDevicePtrClause, OMPNumTeamsClause,
                  OMPThreadLimitClause, OMPNowaitClause>(Clause)) {
    Obstacle = ("the clause '" + getOpenMPClauseName(Clause->getClauseKind()) + "'").str();
  }
}

static auto capturesOf(const OMPExecutableDirective *Target) {
  return Target->getCapturedStmt(OMPD_target)->captures();
}

static bool isCapturedByAddress(const OMPExecutableDirective *Target, const VarDecl *V) {
  return llvm::any_of(capturesOf(Target), [V](const CapturedStmt::Capture &C) {
    return C.capturesVariable() && C.getCapturedVar() == V;
  });
}

void OpenMPLoop::addCounters(const OMPLoopDirective *Directive, ArrayRef<const VarDecl *> Shared) {
  // Clang gives the counter of `loop` no last value.
  bool KeepLastValues = isOpenMPSimdDirective(Directive->getDirectiveKind());
  bool InTarget = isOpenMPTargetExecutionDirective(Original->getDirectiveKind());
  for (const clang::Expr *Item : Directive->counters()) {
    const VarDecl *V = variableIn(Item);
    bool IsPrivate = isPrivate(V);
    llvm::erase_if(Privates, [&](const Private &Own) { return Own.Variable == V; });
    if (!V)
      continue;
    // If the region declares it, but not as a temporary, then its loop's header does.
    if (isDeclaredIn(Original, V)) {
      if (IsPrivate && Item == Directive->counters().front())
        RegionCounter = const_cast<VarDecl *>(V);
      else if (IsPrivate)
        Privates.push_back({V});
      continue;
    }
    bool IsResult = !IsPrivate && (KeepLastValues || llvm::is_contained(Shared, V));
    if (!V->getType()->isScalarType())
      Obstacle = "an iterator that is declared outside the loop";
    else if (IsResult && InTarget && isCapturedByAddress(Original, V))
      Obstacle = "a counter whose last value leaves a 'target'";
    else if (Item == Directive->counters().front())
      (IsResult && !InTarget ? LastCounter : KeptCounter) = const_cast<VarDecl *>(V);
    else if (!IsResult || InTarget)
      Privates.push_back({V});
  }
}

OpenMPLoop::OpenMPLoop(OMPExecutableDirective *Directive)
    : Original(Directive), Loop(sharedLoopOf(Directive)) {
  std::vector<const VarDecl *> Shared;
  const OMPExecutableDirective *Next = Directive;
  for (;;) {
    size_t Evaluated = Conditions.size() + ThreadCounts.size();
    for (const OMPClause *Clause : Next->clauses())
      addClause(Clause, Shared);
    if (Next != Directive && Evaluated != Conditions.size() + ThreadCounts.size())
      Obstacle = "'if' or 'num_threads' inside 'target'";
    if (isa<OMPLoopDirective>(Next))
      break;
    const clang::Stmt *Body = Next->getRawStmt()->IgnoreContainers();
    ArrayRef<const clang::Stmt *> List = Body;
    if (const auto *Block = dyn_cast<CompoundStmt>(Body))
      List = {Block->body_begin(), Block->body_end()};
    for (const clang::Stmt *S : List) {
      if (const auto *Declaration = dyn_cast<DeclStmt>(S))
        for (const Decl *D : Declaration->decls())
          Privates.push_back({cast<VarDecl>(D)});
      else if (isa<OMPExecutableDirective>(S) && !isa<OMPBarrierDirective>(S))
        Next = cast<OMPExecutableDirective>(S);
    }
  }
  Where = Next->getBeginLoc();
  addCounters(cast<OMPLoopDirective>(Next), Shared);

  for (auto [V, Combine] : Reductions)
    Shared.push_back(V);
  // With both `firstprivate` and `lastprivate`, one thread works as if on the variable itself.
  bool IsTarget = isOpenMPTargetExecutionDirective(Directive->getDirectiveKind());
  llvm::erase_if(Privates, [&](const Private &Own) {
    if (llvm::is_contained(Shared, Own.Variable) && (IsTarget || !Own.StartsAsOriginal))
      Obstacle =
          "'" + Own.Variable->getNameAsString() + "' both as a private variable and as a result";
    return llvm::is_contained(Shared, Own.Variable);
  });
  checkPrivates();
  if (IsTarget)
    checkTarget();
  SharesUpdates |= HasChunks;
  // The stub has these too.
  for (const clang::Stmt *Part : {Loop->getInit(), cast<clang::Stmt>(Loop->getCond())})
    if (holds(Part, llvm::IsaPred<LambdaExpr, StmtExpr, BlockExpr>))
      Obstacle = "statements in the header of the loop";
  if (!llvm::all_of(llvm::concat<clang::Expr *>(Conditions, ThreadCounts),
                    [](const clang::Expr *E) {
                      return E->isPRValue() && E->getType()->isIntegralOrUnscopedEnumerationType();
                    }))
    Obstacle = "a condition that is no integer";
}

void OpenMPLoop::checkPrivates() {
  for (const Private &Own : Privates) {
    std::string Name = "'" + Own.Variable->getNameAsString() + "'";
    if (Own.StartsAsOriginal && !isCopiedByBytes(Own.Variable))
      Obstacle = "a copy of " + Name + " for each thread";
    else if (HasChunks && mayReadEarlierValue(Loop->getBody(), Own.Variable))
      Obstacle = "a value of " + Name + " that may last through a chunk";
  }
}

void OpenMPLoop::checkTarget() {
  if (Original->hasClausesOfKind<OMPNowaitClause>() ||
      !context().getLangOpts().OMPTargetTriples.empty())
    Obstacle = "a 'target' that OpenMP offloads or defers";
  // A pointer is copied too, though no clause says so.
  for (const CapturedStmt::Capture &C : capturesOf(Original))
    if (const VarDecl *V = C.capturesVariableByCopy() ? C.getCapturedVar() : nullptr;
        V && V != KeptCounter && !isOnlyReadIn(Loop, V) && !isPrivate(V))
      Obstacle = "a change to the copy of '" + V->getNameAsString() + "' that 'target' makes";
}

/// Whether \p Found, which has \p Variable, combines it by \p Combine.
static bool agrees(const Reduction &Found, const Var *Variable, Combiner Combine) {
  if (Found.Is == Reduction::Kind::Search)
    return Found.Variables[0] == Variable &&
           Combine ==
               (Found.Beats == Op::Lt || Found.Beats == Op::Le ? Combiner::Min : Combiner::Max);
  Combiner Own = keepsFirst(Found.Combine)
                     ? isMinimum(Found.Combine) ? Combiner::Min : Combiner::Max
                     : Found.Combine;
  return Found.Is == Reduction::Kind::Fold && Own == Combine;
}

Outcome OpenMPLoop::checkReductions(const LoopIR &IR, ArrayRef<const clang::Expr *> Sources) const {
  for (auto [Whole, Source] : llvm::zip(IR.Captures, Sources)) {
    const auto *Name = dyn_cast_or_null<DeclRefExpr>(Source);
    auto Clause = llvm::find_if(Reductions,
                                [&](auto &Item) { return Name && Item.first == Name->getDecl(); });
    if (Clause == Reductions.end())
      continue;
    // Without a cell it is only read, or changed through memory that the threads would share.
    auto Written =
        llvm::find_if(IR.Cells, [&](const Cell &C) { return IR.captureAt(C.address()) == &Whole; });
    auto Agrees = [&](const Reduction &Found) {
      return llvm::is_contained(Found.Variables, Written->Variable) &&
             agrees(Found, Written->Variable, Clause->second);
    };
    // A count that goes up in every iteration has become a counter.
    auto IsCount = [&] {
      return Written->Final && Clause->second == Combiner::Add &&
             isOnlyAddedTo(Loop, Clause->first);
    };
    if (Written == IR.Cells.end() || !(IsCount() || llvm::any_of(IR.Reductions, Agrees)))
      return Refusal{Reason::UnsupportedConstruct,
                     "'" + Whole.Name + "' otherwise than as its reduction clause says"};
  }
  return std::nullopt;
}

} // namespace parloop
