#include "compiler/frontend/OpenMPLoop.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclOpenMP.h"

using namespace clang;
using namespace llvm::omp;

namespace parloop {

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

bool isOnlyReadIn(const clang::Stmt *Code, const VarDecl *V) {
  return isAlwaysUsed(Code, V, /*FollowsPointer=*/false, [](const clang::Stmt *Operation) {
    const auto *Cast = dyn_cast<CastExpr>(Operation);
    return Cast && Cast->getCastKind() == CK_LValueToRValue;
  });
}

static bool isOnlyAddedTo(const clang::Stmt *Code, const VarDecl *V) {
  return isAlwaysUsed(Code, V, /*FollowsPointer=*/true, [](const clang::Stmt *Operation) {
    const auto *Binary = dyn_cast<CompoundAssignOperator>(Operation);
    const auto *Unary = dyn_cast<UnaryOperator>(Operation);
    return (Binary &&
            (Binary->getOpcode() == BO_AddAssign || Binary->getOpcode() == BO_SubAssign)) ||
           (Unary && Unary->isIncrementDecrementOp());
  });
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
        (!IsScalar && (Combine != Combiner::Add || !isOnlyAddedTo(Loop, V))))
      Obstacle = "this kind of reduction of '" + V->getNameAsString() + "'";
    else if (IsScalar)
      Reductions.emplace_back(V, *Combine);
    SharesUpdates |= !IsScalar;
  }
}

/// What the user wrote, which Clang may have moved into a variable of its own.
static clang::Expr *asWritten(const clang::Expr *Operand) {
  const auto *Name = dyn_cast<DeclRefExpr>(Operand->IgnoreParenImpCasts());
  const auto *Moved = Name ? dyn_cast<OMPCapturedExprDecl>(Name->getDecl()) : nullptr;
  return const_cast<clang::Expr *>(Moved ? Moved->getInit() : Operand);
}

void OpenMPLoop::addClause(const OMPClause *Clause, std::vector<const VarDecl *> &Shared) {
  if (const auto *List = dyn_cast<OMPPrivateClause>(Clause)) {
    for (auto [Item, Copy] : llvm::zip(List->varlist(), List->private_copies()))
      if (const VarDecl *V = variableIn(Item))
        Privates.push_back({V, V->getType()->getBaseElementTypeUnsafe()->isScalarType()
                                   ? nullptr
                                   : variableIn(Copy)});
  } else if (const auto *List = dyn_cast<OMPFirstprivateClause>(Clause)) {
    for (const clang::Expr *Item : List->varlist())
      if (const VarDecl *V = variableIn(Item); V && !isOnlyReadIn(Loop, V))
        Privates.push_back({V, nullptr, /*StartsAsOriginal=*/true});
  } else if (const auto *List = dyn_cast<OMPLastprivateClause>(Clause)) {
    for (const clang::Expr *Item : List->varlist())
      Shared.push_back(variableIn(Item));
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

void OpenMPLoop::addCounters(const OMPLoopDirective *Directive, ArrayRef<const VarDecl *> Shared) {
  OpenMPDirectiveKind Kind = Directive->getDirectiveKind();
  bool KeepLastValues = isOpenMPSimdDirective(Kind) || isOpenMPGenericLoopDirective(Kind);
  for (const clang::Expr *Item : Directive->counters()) {
    const VarDecl *V = variableIn(Item);
    bool IsPrivate =
        llvm::is_contained(llvm::map_range(Privates, std::mem_fn(&Private::Variable)), V);
    llvm::erase_if(Privates, [&](const Private &Own) { return Own.Variable == V; });
    if (!V)
      continue;
    // If the region declares it, but not as a temporary, then its loop's header does.
    if (V->getDeclContext()->getDeclKind() == Decl::Captured) {
      if (IsPrivate && Item == Directive->counters().front())
        RegionCounter = const_cast<VarDecl *>(V);
      else if (IsPrivate)
        Privates.push_back({V});
      continue;
    }
    if (!IsPrivate &&
        (llvm::is_contained(Shared, V) ||
         (KeepLastValues && !isOpenMPTargetExecutionDirective(Original->getDirectiveKind()))))
      continue;
    if (!V->getType()->isScalarType())
      Obstacle = "an iterator that is declared outside the loop";
    else if (Item == Directive->counters().front())
      KeptCounter = const_cast<VarDecl *>(V);
    else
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
  const ASTContext &Ctx = Directive->getInnermostCapturedStmt()->getCapturedDecl()->getASTContext();
  for (const Private &Own : Privates)
    if (Own.StartsAsOriginal &&
        !Own.Variable->getType().getNonReferenceType().isTriviallyCopyableType(Ctx))
      Obstacle = "a copy of '" + Own.Variable->getNameAsString() + "' for each thread";
  if (IsTarget && (Directive->hasClausesOfKind<OMPNowaitClause>() ||
                   !Ctx.getLangOpts().OMPTargetTriples.empty()))
    Obstacle = "a 'target' that OpenMP offloads or defers";
  if (!llvm::all_of(llvm::concat<clang::Expr *>(Conditions, ThreadCounts),
                    [](const clang::Expr *E) {
                      return E->isPRValue() && E->getType()->isIntegralOrUnscopedEnumerationType();
                    }))
    Obstacle = "a condition that is no integer";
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
  for (const Cell &Written : IR.Cells) {
    const Capture *Whole = IR.captureAt(Written.address());
    const auto *Name =
        dyn_cast_or_null<DeclRefExpr>(Whole ? Sources[Whole - IR.Captures.data()] : nullptr);
    auto Clause = llvm::find_if(Reductions,
                                [&](auto &Item) { return Name && Item.first == Name->getDecl(); });
    if (Clause == Reductions.end())
      continue;
    // A count that goes up in every iteration has become a counter.
    bool IsCount =
        Written.Final && Clause->second == Combiner::Add && isOnlyAddedTo(Loop, Clause->first);
    if (!IsCount && llvm::none_of(IR.Reductions, [&](const Reduction &Found) {
          return llvm::is_contained(Found.Variables, Written.Variable) &&
                 agrees(Found, Written.Variable, Clause->second);
        }))
      return Refusal{Reason::UnsupportedConstruct,
                     "'" + Whole->Name + "' otherwise than as its reduction clause says"};
  }
  return std::nullopt;
}

} // namespace parloop
