// Guesses how long the original loop takes. The runtime corrects the guess by measuring.
#include "compiler/analysis/Cost.h"
#include "compiler/cpu/Schedule.h"

using namespace llvm;

namespace parloop::cpu {

/// The length of a loop that depends on data.
static constexpr uint64_t GuessedTrips = 32;

static const Expr *tripsOf(Context &C, const Stmt &Loop) {
  Builder &B = C.B;
  if (Loop.is(Stmt::Kind::For))
    return B.convert(Loop.Value, Type::I64);
  const LoopSummary &Summary = C.T.Loops.at(Loop.Label);
  C.Plan.Uneven |= !Summary.Count;
  const std::optional<Counting> &Counts = Summary.Counts;
  if (!Counts || C.T.isOpaque(Counts->Start) || C.T.isOpaque(Counts->Bound))
    return B.constant(Type::I64, GuessedTrips);
  Polynomial Span = Polynomial::likely(Counts->Bound) - Polynomial::likely(Counts->Start);
  // A bound that varies suggests a triangle, whose average row is half as long as the loop that it
  // follows, or else as the marked loop.
  if (Span.hasFactor([](const Expr *Factor) { return !Factor->Invariant; })) {
    const Expr *Side = C.IR.loop().Value;
    const Stmt *Followed = findStmt(C.IR.Body, [&](const Stmt &Outer) {
      return Outer.isLoop() &&
             !Span.coefficientOf(B.read(C.T.Loops.at(Outer.Label).Iteration)).isZero();
    });
    if (Followed && Followed != &Loop)
      Side = tripsOf(C, *Followed);
    return B.binary(Op::Div, B.convert(Side, Type::I64), 2);
  }
  if (!Counts->Step->Invariant)
    return B.constant(Type::I64, GuessedTrips);
  const Expr *Step = B.convert(Counts->Step, integerType(sizeOf(Counts->Step->Ty), true));
  const Expr *Trips = B.binary(Op::Div, Span.toExpr(B, Type::I64), B.convert(Step, Type::I64));
  return B.binary(Op::Add, Trips, 1);
}

static void addCosts(Context &C, ArrayRef<Stmt> List, unsigned Owner) {
  std::vector<abi::LoopCost> &Costs = C.Plan.Costs;
  for (const Stmt &S : List) {
    // The original loop has no such statement.
    if (S.Target &&
        any_of(C.IR.Reductions, [&](const Reduction &R) { return R.Scale == S.Target; }))
      continue;
    unsigned Inner = Owner;
    if (S.isLoop()) {
      Inner = C.CostOfLoop[S.Label] = Costs.size();
      Costs.push_back({Owner, C.argument(tripsOf(C, S)), 1});
    }
    Cost Own = ownCostOf(S);
    Costs[Inner].Ticks += Own.CpuTicks;
    Costs[Inner].Visits += Own.Accesses;
    addCosts(C, S.Body, Inner);
    addCosts(C, S.Other, Inner);
  }
}

void estimateCosts(Context &C) { addCosts(C, C.IR.Body, 0); }

static void addProbeCosts(Context &C, ArrayRef<Stmt> List, abi::LoopCost *Owner) {
  for (const Stmt &S : List) {
    abi::LoopCost *Inner = S.isLoop() ? &C.Plan.Costs[C.CostOfLoop.at(S.Label)] : Owner;
    if (Inner)
      Inner->ProbeTicks += ownCostOf(S).CpuTicks;
    addProbeCosts(C, S.Body, Inner);
    addProbeCosts(C, S.Other, Inner);
  }
}

void estimateProbeCosts(Context &C) { addProbeCosts(C, C.FindRanges.Body, nullptr); }

} // namespace parloop::cpu
