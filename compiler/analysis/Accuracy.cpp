#include "compiler/analysis/Accuracy.h"

using namespace llvm;

namespace parloop {

static bool mayRoundDifferently(const Expr *E) {
  constexpr StringLiteral Exact[] = {"fabs", "sqrt", "fmin", "fmax", "floor", "ceil", "trunc"};
  // A division may be part of a complex one, for which the host has another method.
  return isFloat(E->Ty) && (E->is(Op::Div) || (E->is(Op::Call) && !is_contained(Exact, E->Name)));
}

/// Whether it may be a sum or a product, which may be reordered.
static bool accumulatesFloats(const Stmt &S) {
  if (S.Place)
    return isFloat(S.Place->Ty) &&
           (S.is(Stmt::Kind::Update) ||
            contains(S.Value, [&](const Expr *E) { return same(E, S.Place); }));
  return S.Target && !S.isLoop() && isFloat(S.Target->Ty) && mentions(S.Value, S.Target);
}

/// Whether the least change of a float operand may make it jump.
static bool isDiscontinuous(const Expr *E) {
  if (E->Operands.empty() || !isFloat(E->operand(0)->Ty))
    return false;
  constexpr StringLiteral Steps[] = {"floor", "ceil",      "trunc", "round",   "rint",
                                     "fmod",  "remainder", "logb",  "copysign"};
  return !isFloat(E->Ty) || (E->is(Op::Call) && is_contained(Steps, E->Name));
}

abi::Accuracy accuracyOf(const Kernel &K) {
  bool Rounds = false, Jumps = false, HasFloats = false;
  walk(ArrayRef(K.Body), [&](const Stmt &S) {
    Rounds |= accumulatesFloats(S);
    walkOperands(S, [&](const Expr *E) {
      Rounds |= mayRoundDifferently(E);
      HasFloats |= isFloat(E->Ty);
      Jumps |= isDiscontinuous(E);
    });
  });
  Rounds |= HasFloats && (K.HostIsLax || any_of(K.Reductions, [](const Reduction &R) {
                            return R.Is == Reduction::Kind::Fold && isFloat(R.Variables[0]->Ty);
                          }));
  if (K.StrictFP || !Rounds)
    return abi::Accuracy::Exact;
  return Jumps ? abi::Accuracy::Unstable : abi::Accuracy::Rounded;
}

} // namespace parloop
