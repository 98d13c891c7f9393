// Guesses how long the original loop takes. The runtime corrects the guess by measuring.
#include "compiler/cpu/Schedule.h"
#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop::cpu {

/// The length of a loop that depends on data.
static constexpr uint64_t GuessedTrips = 32;

static unsigned ticksOf(const Expr *E) {
  if (E->is(Op::Load))
    return 3;
  if (E->is(Op::Div) || E->is(Op::Rem))
    return E->operand(1)->is(Op::Const) ? 6 : 32;
  if (E->is(Op::Call))
    return infoOf(E->callee()).CpuTicks;
  // Most integer arithmetic is on addresses, and vanishes.
  return E->Operands.empty() ? 0 : isFloat(E->Ty) || E->is(Op::Select) ? 2 : !E->is(Op::Convert);
}

static const Expr *tripsOf(Context &C, const Stmt &Loop) {
  Builder &B = C.B;
  if (Loop.is(Stmt::Kind::Grid))
    return B.convert(Loop.Value, Type::I64);
  const LoopSummary &Summary = C.T.Loops.at(Loop.Label);
  C.Plan.Uneven |= !Summary.Count;
  const std::optional<Counting> &Counts = Summary.Counts;
  if (!Counts || C.T.isOpaque(Counts->Start) || C.T.isOpaque(Counts->Bound))
    return B.constant(Type::I64, GuessedTrips);
  Polynomial Span = Polynomial::likely(Counts->Bound) - Polynomial::likely(Counts->Start);
  const Expr *Half = B.binary(Op::Div, B.convert(C.K.loop().Value, Type::I64), 2);
  // A triangle is as wide as half of the marked loop.
  if (Span.hasFactor([](const Expr *Factor) { return !Factor->Invariant; }))
    return Half;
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
    if (S.Target && any_of(C.K.Reductions, [&](const Reduction &R) { return R.Scale == S.Target; }))
      continue;
    unsigned Inner = Owner;
    if (S.isLoop()) {
      Inner = Costs.size();
      Costs.push_back({Owner, C.argument(tripsOf(C, S)), 1});
    }
    walkOperands(S, [&](const Expr *E) { Costs[Inner].Ticks += E->Invariant ? 0 : ticksOf(E); });
    Costs[Inner].Ticks += S.is(Stmt::Kind::Update) ? 32
                          : S.is(Stmt::Kind::If)   ? 8
                          : S.Place                ? 3
                                                   : 0;
    auto Count = [&](const Expr *E) { Costs[Inner].Visits += E->Access.Number != 0; };
    walkOperands(S, Count);
    if (S.Place)
      Count(S.Place);
    // A chain of additions waits for each one.
    if (S.is(Stmt::Kind::Assign) && isFloat(S.Value->Ty) && mentions(S.Value, S.Target))
      Costs[Inner].Ticks += 16;
    addCosts(C, S.Body, Inner);
    addCosts(C, S.Other, Inner);
  }
}

void estimateCosts(Context &C) { addCosts(C, C.K.Body, 0); }

} // namespace parloop::cpu
