#include "compiler/analysis/Reductions.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/parallelize/Parallelize.h"

using namespace llvm;

namespace parloop {

/// Fuses the additions that lead to \p E. Those inside a factor or an argument stay as they are.
static const Expr *fused(Builder &B, const Expr *E) {
  bool Adds = E->is(Op::Add) || E->is(Op::Sub);
  if (!isFloat(E->Ty) || !(Adds || E->is(Op::Neg) || E->is(Op::Convert) || E->is(Op::Select)))
    return E;
  SmallVector<const Expr *, 3> Operands;
  for (const Expr *Operand : E->Operands)
    Operands.push_back(fused(B, Operand));
  E = B.rebuild(E, Operands);
  for (unsigned Side : {1, 0})
    if (Adds && E->operand(Side)->is(Op::Mul))
      return B.fuse(Intrinsic::MulAdd, E, Side);
  return E;
}

void fuseSums(LoopIR &IR) {
  DenseMap<const Stmt *, Combiner> Steps = findFloatReductionSteps(IR);
  walk(IR.Body, [&](Stmt &S) {
    if (IR.Floats.MayContract && Steps.lookup_or(&S, Combiner::Set) == Combiner::Add)
      S.Value = fused(IR.B, S.Value);
  });
}

} // namespace parloop
