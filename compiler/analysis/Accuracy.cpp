#include "compiler/analysis/Accuracy.h"

#include "compiler/analysis/Sums.h"
#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop {

/// Whether the least change of a float operand may make it jump.
static bool isDiscontinuous(const Expr *E) {
  if (E->is(Op::Call))
    return isCallWith(E, IntrinsicInfo::Jumps);
  return !E->Operands.empty() && isFloat(E->operand(0)->Ty) && !isFloat(E->Ty);
}

abi::Accuracy accuracyOf(const Kernel &K) {
  bool Rounds = K.RoundsDifferently || any_of(K.Reductions, [](const Reduction &R) {
                  return R.Is == Reduction::Kind::Fold && rounds(R.Combine, R.Variables[0]->Ty);
                });
  bool Jumps = false;
  walk(ArrayRef(K.Body), [&](const Stmt &S) {
    Rounds |= S.is(Stmt::Kind::Update) && rounds(S.Combine, S.Place->Ty);
    walkOperands(S, [&](const Expr *E) {
      Rounds |= E->is(Op::Call) && infoOf(E->callee()).Is != IntrinsicInfo::Exactness::Exact;
      Jumps |= isDiscontinuous(E);
    });
  });
  if (K.StrictFP || !Rounds)
    return abi::Accuracy::Exact;
  return Jumps ? abi::Accuracy::Unstable : abi::Accuracy::Rounded;
}

} // namespace parloop
