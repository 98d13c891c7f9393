// The counter and the constraints of each kind of loop.
#include "runtime/check/Interpreter.h"

namespace parloop::runtime::check {

using abi::Relation;
using abi::Type;

/// No loop lives to take this many steps, and a 64-bit counter can hold them without wrapping.
static constexpr Int EndlessCount = powerOfTwo(62);

static Type signedType(Type T) {
  switch (abi::sizeOf(T)) {
  case 1:
    return Type::I8;
  case 2:
    return Type::I16;
  case 4:
    return Type::I32;
  default:
    return Type::I64;
  }
}

VarId Interpreter::addCounter(Int Count, Operands From) {
  Known.State.Dead |= Count <= 0;
  VarId Var = derive({0, std::max<Int>(Count - 1, 0)}, From);
  Known[Var].IsCounter = true;
  Known[Var].Slope = {};
  return Var;
}

Affine Interpreter::enterGridLoop(const abi::Node &N, Iterations Part) {
  ScopeState &State = Known.State;
  if (State.Level != InSequentialLoop)
    State.Level = N.Imm + 1;
  VarId Counter = addCounter(Part.End - Part.First);
  if (N.Imm < abi::MaxGridLevels)
    Known[Counter].Slope[N.Imm] = 1;
  State.Counters[N.Imm] = Counter;
  State.GridDepth = N.Imm + 1;
  Affine Iteration = Affine::variable(Counter);
  Iteration.Constant = Part.First;
  return Iteration;
}

Affine Interpreter::enterOpenLoop() {
  Known.State.Level = InSequentialLoop;
  Known.requireUnknown();
  VarId Counter = addCounter(EndlessCount);
  Known[Counter].Opaque = true;
  Known[Counter].UselessAt = TooManyValues;
  return Affine::variable(Counter);
}

/// With the slack as the distance from the start to the last value that passes the test, iteration
/// k runs if `k * |step| <= slack`, provided that the counter never wraps.
Affine Interpreter::enterLoop(const abi::Node &N) {
  auto Test = static_cast<Relation>(N.Imm);
  Affine Start = exact(N.A), Bound = exact(N.B);
  Range Step = Known.range(exact(N.C, signedType(typeOf(N.A))));
  Known.State.Level = InSequentialLoop;

  if (Start.isConstant() && Bound.isConstant() && Step.single()) {
    auto Count = tripCount(Start.Constant, typeOf(N.A), Test, Bound.Constant, typeOf(N.B), Step.Lo);
    return Count ? Affine::variable(addCounter(*Count)) : enterOpenLoop();
  }

  Range Both = rangeOf(typeOf(N.A)).intersect(rangeOf(typeOf(N.B)));
  auto Within = [&](const Affine &Form, Range Allowed) {
    return Allowed.contains(Known.boxRange(Form)) || Allowed.contains(Known.range(Form));
  };
  bool Upward = Test == Relation::Ne ? Step.Lo > 0 : Test == Relation::Lt || Test == Relation::Le;
  bool Strict = Test != Relation::Le && Test != Relation::Ge;
  Range Stride = Upward ? Step : -Step;
  auto Slack = Upward ? Bound.minus(Start) : Start.minus(Bound);
  if (!Slack || !Within(Start, Both))
    return enterOpenLoop();
  if (Test == Relation::Ne) {
    if (!Stride.single() || Stride.Lo <= 0 || !Within(*Slack, Range::atLeast(0)))
      return enterOpenLoop();
    Affine Rest = Slack->split(Stride.Lo).second;
    if (!Rest.isConstant() || Rest.Constant != 0)
      return enterOpenLoop();
  }
  Slack->Constant -= Strict;

  // The first test holds in the body even of a loop that goes on to wrap.
  Known.require(*Slack, Range::atLeast(0));
  Int Overshoot = Test == Relation::Ne ? 0 : Stride.Hi - Strict;
  Range SafeBounds =
      Upward ? Range::atMost(Both.Hi - Overshoot) : Range::atLeast(Both.Lo + Overshoot);
  if (Known.State.Dead || Stride.Lo <= 0 || !Within(Bound, SafeBounds))
    return enterOpenLoop();

  Int Longest = std::min(Known.range(*Slack).Hi, Both.count());
  Affine Counter = Affine::variable(addCounter(floorDiv(Longest, Stride.Lo) + 1, {&*Slack}));
  auto Left = Slack->plus(Counter, -Stride.Lo);
  if (Left)
    Known.require(*Left, Range::atLeast(0));
  if (!Left || !Stride.single())
    Known.requireUnknown();
  return Counter;
}

} // namespace parloop::runtime::check
