#include "compiler/analysis/Accuracy.h"

using namespace llvm;

namespace parloop {

static bool mayRoundDifferently(const Expr *E) {
  return isFloat(E->Ty) && is_contained({Op::Add, Op::Sub, Op::Mul, Op::Call}, E->Code);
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
  bool Rounds = false, Jumps = false;
  walk(ArrayRef(K.Body), [&](const Stmt &S) {
    Rounds |= S.is(Stmt::Kind::Update) && isFloat(S.Place->Ty);
    walkOperands(S, [&](const Expr *E) {
      Rounds |= mayRoundDifferently(E);
      Jumps |= isDiscontinuous(E);
    });
  });
  if (K.StrictFP || !Rounds)
    return abi::Accuracy::Exact;
  return Jumps ? abi::Accuracy::Unstable : abi::Accuracy::Rounded;
}

} // namespace parloop
