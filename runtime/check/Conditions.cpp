// Turns Bool nodes into constraints.
#include "runtime/check/Interpreter.h"

namespace parloop::runtime::check {

using abi::Op;
using abi::Type;

/// Restricts the current scope to where the condition has the given value.
void Interpreter::assume(NodeId Condition, bool Holds) {
  const abi::Node &N = Plan.Nodes[Condition];
  if (Known.State.Dead)
    return;
  if (inSetup(Condition) || N.Code == Op::Const) {
    Known.State.Dead = ((inSetup(Condition) ? Setup[Condition] : N.Imm) != 0) != Holds;
    return;
  }
  if (--Fuel < 0)
    return Known.requireUnknown();

  switch (N.Code) {
  case Op::Not:
    return assume(N.A, !Holds);
  case Op::Lt:
  case Op::Le:
    return Holds ? assumeLess(N.A, N.B, N.Code == Op::Lt) : assumeLess(N.B, N.A, N.Code == Op::Le);
  case Op::Eq:
    if (typeOf(N.A) == Type::Bool)
      return assumeEither({{N.A, true}, {N.B, Holds}}, {{N.A, false}, {N.B, !Holds}});
    return assumeEqual(N.A, N.B, Holds);
  case Op::Xor:
    return assumeEither({{N.A, true}, {N.B, !Holds}}, {{N.A, false}, {N.B, Holds}});
  case Op::Select:
    return assumeEither({{N.A, true}, {N.B, Holds}}, {{N.A, false}, {N.C, Holds}});
  case Op::And:
  case Op::Or:
    return assumeCompound(N, Holds);
  default:
    return Known.requireUnknown();
  }
}

void Interpreter::assumeCompound(const abi::Node &N, bool Holds) {
  if (Holds == (N.Code == Op::And)) {
    assume(N.A, Holds);
    assume(N.B, Holds);
  } else if (possible({{N.A, !Holds}, {N.B, !Holds}})) {
    // B goes first because it is the short side of `a || b || c`.
    assumeEither({{N.B, Holds}}, {{N.A, Holds}});
  }
}

/// A disjunction says something only if one side can be ruled out.
void Interpreter::assumeEither(Conjunction First, Conjunction Second) {
  bool FirstIsPossible = possible(First);
  if (FirstIsPossible && possible(Second))
    return Known.requireUnknown();
  for (Literal L : FirstIsPossible ? First : Second)
    assume(L.Condition, L.Holds);
}

bool Interpreter::possible(Conjunction Literals) {
  Mark Before = mark();
  for (Literal L : Literals)
    assume(L.Condition, L.Holds);
  bool Dead = Known.State.Dead;
  restore(Before);
  return !Dead;
}

Affine Interpreter::truthValue(NodeId Condition) {
  if (!possible({{Condition, true}}))
    return 0;
  if (!possible({{Condition, false}}))
    return 1;
  return approximate({0, 1}, {});
}

Affine Interpreter::pinned(NodeId Id) {
  Affine Form = exact(Id);
  if (!inSetup(Id) && Known.isOpaque(Form))
    rewrite(Id, {Form, /*Pinned=*/true});
  return Form;
}

/// For `(unsigned)x < n`. If the values below the node's type would all wrap to more than
/// \p Highest, which the node is about to be assumed not to exceed, then none of them occurs.
void Interpreter::excludeWrapped(NodeId Id, Int Highest) {
  Affine Form = congruent(Id);
  Range Target = rangeOf(typeOf(Id)), Span = Known.range(Form);
  if (!Span.finite())
    return;
  unsigned Width = widthOf(typeOf(Id));
  Int Excess = (Span.Hi - Target.Lo) >> Width << Width;
  if (Span.Lo - Excess + powerOfTwo(Width) > std::max(Highest, Target.Lo))
    Known.require(Form, Range::atLeast(Target.Lo + Excess));
}

void Interpreter::assumeLess(NodeId Left, NodeId Right, bool Strictly) {
  Affine B = pinned(Right);
  if (typeOf(Left) != Type::Bool && !fitted(congruent(Left), typeOf(Left)))
    excludeWrapped(Left, Known.range(B).Hi - Strictly);
  auto Gap = B.minus(pinned(Left));
  Gap ? Known.require(*Gap, Range::atLeast(Strictly)) : Known.requireUnknown();
}

void Interpreter::assumeEqual(NodeId Left, NodeId Right, bool Holds) {
  // C passes conditions around as integers.
  if (const abi::Node &N = Plan.Nodes[Left];
      !inSetup(Left) && N.Code == Op::Convert && typeOf(N.A) == Type::Bool)
    if (Affine B = exact(Right); B.isConstant() && Range{0, 1}.contains(B.Constant))
      return assume(N.A, Holds == (B.Constant == 1));

  Affine A = pinned(Left);
  auto Gap = A.minus(pinned(Right));
  if (!Gap)
    return Known.requireUnknown();
  if (Holds)
    return Known.require(*Gap, Range::only(0));

  // A hole at the edge of a range is only a bound.
  Range Span = Known.boxRange(*Gap);
  if (Span.Lo < 0 && Span.Hi > 0)
    Span = Known.range(*Gap);
  if (Span.Lo >= 0)
    Known.require(*Gap, Range::atLeast(1));
  else if (Span.Hi <= 0)
    Known.require(*Gap, Range::atMost(-1));
  else
    Known.exclude(*Gap);
}

} // namespace parloop::runtime::check
