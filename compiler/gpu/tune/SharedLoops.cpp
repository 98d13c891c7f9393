#include "compiler/gpu/tune/SharedLoops.h"

#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Reductions.h"
#include "compiler/gpu/tune/Alignment.h"
#include "compiler/gpu/tune/Order.h"
#include "compiler/transforms/nest/Normalize.h"
#include "compiler/transforms/nest/Survey.h"

#include "parloop/abi/Kernel.h"

using namespace llvm;

namespace parloop::gpu {

/// A loop that is known to be shorter is better unrolled.
static constexpr uint64_t MinSharedCount = 16;
/// So is a nest of up to this many steps, which is probably a filter's window.
static constexpr uint64_t MaxWindowCount = 256;

/// Whether the form of the subscripts shows that each iteration has the elements that it writes.
static bool writesApart(Builder &B, ArrayRef<LoopAccess> Accesses, Var *Index, bool IsShort) {
  return all_of(Accesses, [&](const LoopAccess &Write) {
    if (!Write.Writer || Write.Writer->is(Stmt::Kind::Update))
      return true;
    // The subscript is the index plus something fixed, so it repeats only by wrapping around.
    const Expr *Subscript = subscriptOf(B, Write, Index);
    return Subscript && (IsShort || sizeOf(Subscript->Ty) == 8) &&
           all_of(Accesses, [&](const LoopAccess &Other) {
             return Other.Place->Mem != Write.Place->Mem ||
                    (Other.Offset == Write.Offset && Other.Place->Ty == Write.Place->Ty);
           });
  });
}

/// Adds to \p How a step such as `if (x < key) key = x, at = i`, if nothing else in \p Loop looks
/// at what that sets. A thread takes candidates that the original passes over, so none may load.
static bool addSearch(Builder &B, const Stmt &Loop, Var *Key, SharedLoop &How) {
  std::optional<KeyTest> Test;
  const Stmt *Step = findStmt(Loop.Body, [&](const Stmt &S) {
    return S.is(Stmt::Kind::If) && (Test = matchSearchStep(B, S, Key));
  });
  if (!Step || !Test || Test->TakesNaN || Test->Test != Step->Value ||
      (Test->Beats != Op::Lt && Test->Beats != Op::Gt))
    return false;
  SetVector<Var *> Record = assignedIn(Step->Body);
  auto IsRisky = [](const Expr *E) { return E->is(Op::Div) || E->is(Op::Rem); };
  auto Interferes = [&](const Stmt &S) {
    if (&S >= Step->Body.data() && &S < std::to_address(Step->Body.end()))
      return (S.Value->HasLoad && S.Target != Key) || contains(S.Value, IsRisky) ||
             S.Target->Ty == Type::Bool || S.Target->Ty == Type::Ptr;
    return &S != Step && any_of(Record, [&](Var *V) { return S.Target == V || mentions(S, V); });
  };
  if (findStmt(Loop.Body, Interferes))
    return false;
  Record.remove(Key);
  How.Sums[Key] = Test->Beats == Op::Lt ? Combiner::Lower : Combiner::Higher;
  How.Companions[Key].assign(Record.begin(), Record.end());
  return true;
}

namespace {

class Finder {
public:
  Finder(const LoopIR &IR, const Nest &N, bool KeepsFloatOrder)
      : IR(IR), B(IR.B), N(N), KeepsFloatOrder(KeepsFloatOrder), Results(IR.liveOut()),
        Found(IR, N.Levels, N.Body), LoopResults(findLoopResults(B, guardedBody(N), Results)) {
    visit(N.Body, Formulas(B));
  }

  SharedLoops All;

private:
  void visit(ArrayRef<Stmt> List, Formulas Known) {
    for (const Stmt &S : List) {
      if (S.is(Stmt::Kind::For) && !findEscape(S.Body)) {
        Known.enter(S);
        if (!share(S, Known) && S.Value->Invariant)
          visit(S.Body, Known);
      }
      Known.pass(S);
    }
  }

  bool findAccumulators(const Stmt &Loop, SharedLoop &How) const {
    VarSet Carried = exposedIn(Loop.Body);
    SetVector<Var *> Needed = assignedIn(Loop.Body);
    if (any_of(Results, [&](Var *V) { return Needed.contains(V); }))
      return false;
    Needed.remove_if([&](Var *V) {
      return !Carried.test(V->Id) && !is_contained(LoopResults.lookup(Loop.Label), V);
    });
    for (Var *V : Needed)
      if (std::optional<Combiner> Combine = combinerOf(B, Loop.Body, B.read(V));
          Combine && mayReorder(IR, *Combine, V->Ty) &&
          !(KeepsFloatOrder && rounds(*Combine, V->Ty)))
        How.Sums[V] = *Combine;
      else
        addSearch(B, Loop, V, How);
    return all_of(Needed, [&](Var *V) {
      return How.Sums.contains(V) ||
             any_of(How.Companions.values(), [V](const auto &Own) { return is_contained(Own, V); });
    });
  }

  /// Leaves it to the launch to find the iterations of \p Loop independent, if they look it.
  bool claimIndependence(const Stmt &Loop, ArrayRef<LoopAccess> Accesses) {
    LoopPath Chain = Found.Loops.lookup(&Loop);
    Chain.push_back(&Loop);
    SetVector<const Memory *> Written;
    for (const LoopAccess &A : Accesses)
      if (A.Writer && (A.Writer->is(Stmt::Kind::Store) || A.Writer->Combine == Combiner::Set))
        Written.insert(A.Place->Mem);
    unsigned Levels = N.Levels.size() + Chain.size();
    if (Levels > abi::MaxNestLevels || !Found.longestOf(Loop) ||
        any_of(Written, [&](const Memory *Mem) {
          return Found.guess(&Loop, Mem, /*Alone=*/true) != Survey::Guess::Independent;
        }))
      return false;
    All.Claims.push_back(claimLoops(IR, N, Chain, Written.getArrayRef(), Levels - 1));
    return true;
  }

  bool share(const Stmt &Loop, const Formulas &Known) {
    auto WritesPrivate = [](const Stmt &S) { return S.Place && !S.Place->Mem->holdsProgramData(); };
    SharedLoop How = {{}, {}, Known};
    if ((Loop.Value->is(Op::Const) && Loop.Value->Imm < MinSharedCount) ||
        findStmt(Loop, WritesPrivate) || !findAccumulators(Loop, How))
      return false;
    std::vector<LoopAccess> Accesses = accessesIn(Loop.Body, Known);
    if (!writesApart(B, Accesses, Loop.Target, N.ShortLoops.contains(Loop.Label)) &&
        !claimIndependence(Loop, Accesses))
      return false;
    All.Loops.try_emplace(&Loop, std::move(How));
    return true;
  }

  const LoopIR &IR;
  Builder &B;
  const Nest &N;
  bool KeepsFloatOrder;
  std::vector<Var *> Results;
  Survey Found;
  DenseMap<unsigned, SmallVector<Var *>> LoopResults;
};

} // namespace

/// Whether \p Outer only works out values for the For at its end.
static bool isPerfect(const Stmt &Outer) {
  auto IsCounted = [](const Stmt &S) { return S.is(Stmt::Kind::For) && S.Value->Invariant; };
  if (!IsCounted(Outer) || Outer.Body.empty() || !IsCounted(Outer.Body.back()))
    return false;
  VarSet Carried = exposedIn(Outer.Body);
  SetVector<Var *> Inner = assignedIn(Outer.Body.back());
  return all_of(drop_end(Outer.Body), [&](const Stmt &S) {
    return S.is(Stmt::Kind::Assign) && !Carried.test(S.Target->Id) && !Inner.contains(S.Target) &&
           none_of(Inner, [&](const Var *V) { return mentions(S, V); });
  });
}

/// Whether all that \p Body carries, or leaves among \p Results, is sums that a team may share.
static bool onlySums(const LoopIR &IR, ArrayRef<Stmt> Body, ArrayRef<Var *> Results,
                     bool KeepsFloatOrder) {
  VarSet Carried = exposedIn(Body);
  return all_of(assignedIn(Body), [&](Var *V) {
    if (is_contained(IR.liveOut(), V))
      return false;
    return (!Carried.test(V->Id) && !is_contained(Results, V)) ||
           (combinerOf(IR.B, Body, IR.B.read(V)) == Combiner::Add &&
            mayReorder(IR, Combiner::Add, V->Ty) && !(KeepsFloatOrder && isFloat(V->Ty)));
  });
}

DenseMap<unsigned, MergedLoop> mergeLoops(const LoopIR &IR, Nest &N, bool KeepsFloatOrder) {
  Builder &B = IR.B;
  DenseMap<unsigned, MergedLoop> Merged;
  DenseMap<unsigned, SmallVector<Var *>> LoopResults =
      findLoopResults(B, guardedBody(N), IR.liveOut());
  for (Stmt &S : N.Body) {
    if (!isPerfect(S) || findEscape(S.Body) ||
        findStmt(S, [](const Stmt &Inner) { return Inner.hasSideEffect() || Inner.isJump(); }))
      continue;
    Nest Loops = {.Levels = {}, .Body = {}, .Applies = N.Applies};
    Stmt Last = S;
    for (;; Last = Stmt(Last.Body.back())) {
      addLevel(
          B, Loops,
          {Last.Target, Last.Value, B.constant(Type::U32, 0), B.convert(Last.Value, Type::U32)});
      Loops.Applies = B.logicalAnd(Loops.Applies, B.convert(Last.Value, Type::Bool));
      if (!isPerfect(Last))
        break;
      append_range(Loops.Body, drop_end(Last.Body));
    }
    append_range(Loops.Body, Last.Body);
    if (onlySums(IR, Loops.Body, LoopResults.lookup(S.Label), KeepsFloatOrder))
      sortByStrides(B, Survey(IR, Loops.Levels, Loops.Body), Loops.Levels, /*Thorough=*/false);
    Last.Target = Loops.Levels.back().Index;
    auto [All, Indices] = collapse(B, Loops.Levels);
    if (All.Count->is(Op::Const) && All.Count->Imm <= MaxWindowCount)
      continue;
    append(Indices, Loops.Body);
    N.Applies = Loops.Applies;
    Merged[S.Label].Original = S;
    S.Target = All.Index;
    S.Value = All.Count;
    S.Body = std::move(Indices);
    Last.Body = std::move(Loops.Body);
    Merged[S.Label].Innermost = std::move(Last);
  }
  return Merged;
}

SharedLoops findSharedLoops(const LoopIR &IR, const Nest &N, bool KeepsFloatOrder) {
  return Finder(IR, N, KeepsFloatOrder).All;
}

} // namespace parloop::gpu
