// Bounds `c ? a : b` by looking at each arm under its own condition.
#include "runtime/check/Interpreter.h"

namespace parloop::runtime::check {

using abi::Op;

static constexpr unsigned RefreshDepth = 4;
/// In fuel. Refreshing a chain of selects doubles the work at each link.
static constexpr int RefreshCost = 8;

Affine Interpreter::select(const abi::Node &N) {
  struct Arm {
    Affine Form;
    bool Taken = false;
    bool Exact = false; ///< Form is the value itself wherever the arm is taken.
    Range Span = {};
    Range Lead = {}; ///< Of Form over the terms of the other arm, wherever this one is taken.
  } Then = {congruent(N.B)}, Else = {congruent(N.C)};

  for (bool Holds : {false, true}) {
    Arm &This = Holds ? Then : Else, &Other = Holds ? Else : Then;
    NodeId Id = Holds ? N.B : N.C;
    Mark Before = mark();
    assume(N.A, Holds);
    if (!Known.State.Dead) {
      This.Span = rangeOf(N.Ty);
      if (auto Fitted = fitted(This.Form, N.Ty)) {
        This.Form = *Fitted;
        This.Exact = true;
        This.Span = This.Span.intersect(Known.range(This.Form));
        if (auto Difference = This.Form.minus(Other.Form))
          This.Lead = Known.range(*Difference) + Range::only(Other.Form.Constant);
      }
      if (!This.Exact || Known.isOpaque(This.Form)) {
        refresh(Id, RefreshDepth);
        This.Span = This.Span.intersect(Known.range(exact(Id)));
      }
    }
    This.Taken = !Known.State.Dead && !This.Span.empty();
    restore(Before);
  }

  if (!Then.Taken || !Else.Taken)
    return Then.Taken ? Then.Form : Else.Form;
  // Only now are both constants final.
  Then.Lead = Then.Lead - Range::only(Else.Form.Constant);
  Else.Lead = Else.Lead - Range::only(Then.Form.Constant);
  if (Then.Lead == Range::only(0))
    return Else.Form;
  if (Else.Lead == Range::only(0))
    return Then.Form;
  Affine Result = approximate(Then.Span.hull(Else.Span), {&Then.Form, &Else.Form});
  if (!Then.Exact || !Else.Exact) {
    Known[Result.begin()->Var].UselessAt = TooManyValues;
    return Result;
  }
  Known.define(Result.minus(Else.Form), Then.Lead.hull(Range::only(0)));
  Known.define(Result.minus(Then.Form), Else.Lead.hull(Range::only(0)));
  return Result;
}

/// Evaluates a node again, in case the conditions assumed since then give it tighter bounds. In
/// `x < 0 ? 0 : x >= n ? n - 1 : x`, the inner select was first met without knowing that `x >= 0`.
void Interpreter::refresh(NodeId Id, unsigned Depth) {
  const abi::Node &N = Plan.Nodes[Id];
  if (Depth == 0 || Fuel <= 0 || inSetup(Id) || N.Ty == abi::Type::Bool || valueAt(Id).Pinned ||
      !Known.isOpaque(valueAt(Id).Form))
    return;
  switch (N.Code) {
  case Op::Unknown:
  case Op::Loop:
  case Op::GridLoop:
  case Op::OpenLoop:
    return;
  case Op::Select: // It refreshes its own arms.
    break;
  case Op::Convert:
    refresh(N.A, Depth - 1);
    break;
  default:
    refresh(N.A, Depth - 1);
    refresh(N.B, Depth - 1);
  }
  Fuel -= RefreshCost;
  rewrite(Id, {evaluate(N)});
}

} // namespace parloop::runtime::check
