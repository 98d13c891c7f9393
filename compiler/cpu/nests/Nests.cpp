// Makes the routines that run the loop as its normalised nests.
#include "compiler/cpu/Guards.h"
#include "compiler/cpu/nests/Forms.h"
#include "compiler/transforms/simplify/Simplify.h"

#include <cmath>

using namespace llvm;

namespace parloop::cpu {

/// A longer body has work enough for one lane, and would take long to compile.
static constexpr unsigned MaxStatements = 400;

void walkSureParts(const Expr *E, function_ref<void(const Expr *)> Visit) {
  Visit(E);
  for (const Expr *Operand : E->is(Op::Select) ? E->Operands.take_front() : E->Operands)
    walkSureParts(Operand, Visit);
}

/// Spells addresses and tests in terms of the indices, so that each says what it depends on.
static void expandFormulas(Stmts &List, Formulas Known) {
  for (Stmt &S : List) {
    if (S.is(Stmt::Kind::Loop))
      Known.enter(S);
    const Stmt Original = {.Is = S.Is, .Target = S.Target, .Value = S.Value};
    for (const Expr **E : {&S.Value, &S.Place})
      *E = *E ? Known.expand(*E) : nullptr;
    if (S.is(Stmt::Kind::For))
      Known.enter(S);
    expandFormulas(S.Body, Known);
    expandFormulas(S.Other, Known);
    Known.pass(S.is(Stmt::Kind::Assign) ? Original : S);
  }
}

static double ticksOf(ArrayRef<Stmt> List) {
  double Ticks = 0;
  for (const Stmt &S : List)
    Ticks += ownCostOf(S).CpuTicks +
             (S.isLoop() ? likelyTrips(S) : 1) * (ticksOf(S.Body) + ticksOf(S.Other));
  return Ticks;
}

/// Whether the loop runs in place, with nothing to test on the way, and keeps no order in a result.
static bool isPlain(Context &C) {
  unsigned Statements = 0;
  walk(C.Fast.Body, [&](const Stmt &) { ++Statements; });
  return Statements <= MaxStatements && !C.Plan.TestsExits && !C.Plan.Speculates &&
         !C.IR.Position && none_of(C.Shapes, [&](const AccessShape *A) {
           return C.traitsOf(A->Place).IsCompared || A->Place->Mem->Space == Memory::Kind::Paged;
         });
}

/// Appends one step to \p R. Returns whether it is better than plain loops.
static bool addNest(Context &C, NestRoutine &R, ArrayRef<Nest::Level> Levels, const Stmts &Body) {
  std::optional<Tile> T;
  bool Gains = any_of(ArrayRef({formPanels, formStrips}), [&](auto *Form) {
    return Form(T.emplace(C, R.VectorBits), Levels, Body) && !T->Condition->isConst(0);
  });
  if (!Gains) {
    T.emplace(C, R.VectorBits).Batch.Levels.assign(Levels.begin(), Levels.end());
    Stmts Plain = Body;
    rangeGrids(C, Plain, [](unsigned) { return false; });
    reorderSumsIn(C, R, Plain);
    T->Segments = {{std::move(Plain)}};
    T->build(nullptr);
  }
  const Expr *Step = C.word(C.Task, Type::U64, offsetof(abi::Task, Step) / 8);
  R.Body.push_back(Stmt::branch(C.B.binary(Op::Eq, Step, R.Steps.size()), std::move(T->Body)));
  std::vector<NestRoutine::Level> &Cuts = R.Steps.emplace_back();
  for (const Axis *Along : T->Ranged)
    Cuts.push_back({Along->All.Level.Count,
                    {.Ranged = true,
                     .Tile = Along->Most,
                     .Grain = Along->Grain,
                     .Overhead = Along->Overhead}});
  R.Condition = C.B.logicalAnd(R.Condition, T->Condition);
  R.LaneLoops.insert_range(T->LaneLoops);
  R.Scratch.insert_range(T->Scratch);
  R.ScratchBytes = std::max(R.ScratchBytes, T->ScratchBytes);
  return Gains;
}

void scheduleNests(Context &C) {
  if (!isPlain(C))
    return;
  Builder &B = C.B;
  std::vector<Nest> Nests = {flattenGrid(C.IR, C.Fast.Body, C.rangeBegin(0), C.rangeEnd(0))};
  indexInnerLoops(C.Loop, Nests[0]);
  promoteElements(C.IR, Nests[0]);
  // A chunk has one record, and the checks of updates tell only the marked iterations apart.
  if ((Nests.size() > 1 && !C.IR.Reductions.empty()) ||
      (!C.Plan.Updated.empty() && (Nests.size() > 1 || Nests[0].Levels.size() > 1)))
    return;
  C.NestsAssume = {.DisjointBases = true, .PrivateUpdates = !C.Plan.Updated.empty()};
  for (const Nest::Level &L : drop_begin(Nests[0].Levels))
    C.NestsAssume.IndependentLevels |= 1 << *L.GridLevel;
  std::vector<Stmts> Bodies;
  const Expr *Applies = B.boolean(true);
  for (const Nest &N : Nests) {
    expandFormulas(Bodies.emplace_back(guardedBody(N)), Formulas(B));
    walk(Bodies.back(), [&](Stmt &S) {
      if (int64_t Width = S.is(Stmt::Kind::For) ? windowWidth(C, S) : 0; Width > 0)
        S.Value = B.constant(Type::U64, Width);
    });
    removeDeadCode(Bodies.back(), C.IR.liveOut(), 0);
    Applies = B.logicalAnd(Applies, N.Applies);
  }
  for (NestRoutine *R : {&C.FastNests, &C.WidestNests}) {
    R->Condition = Applies;
    R->DisjointBases = true;
    R->Spills = C.Fast.Spills;
    double Gain = 0;
    for (auto [N, Body] : zip(Nests, Bodies))
      Gain += (addNest(C, *R, N.Levels, Body) ? 1 : -1) * ticksOf(Body) *
              std::pow(likelyTrips({}), N.Levels.size());
    if (Gain <= 0 || R->Condition->isConst(0))
      R->Body.clear();
    else
      C.Plan.ScratchBytes = std::max<uint64_t>(C.Plan.ScratchBytes, R->ScratchBytes);
  }
}

} // namespace parloop::cpu
