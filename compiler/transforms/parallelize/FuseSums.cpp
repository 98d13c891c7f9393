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
  // Digits times a running power make a number, such as a random fraction, whose bits matter.
  DenseSet<const Var *> Powers;
  walk(IR.Body, [&](const Stmt &S) {
    const Expr *Value = S.is(Stmt::Kind::Assign) ? S.Value : nullptr;
    if (Value && Value->is(Op::Mul) && isFloat(Value->Ty) && Value->operand(1)->is(Op::Const)) {
      const Expr *Scaled = Value->operand(0);
      const Var *V = (Scaled->is(Op::Convert) ? Scaled->operand(0) : Scaled)->Variable;
      if (V && V->Role == Var::Kind::Local)
        Powers.insert(V);
    }
  });
  auto IsDigit = [&](const Expr *E) {
    return E->is(Op::Mul) && E->operand(0)->is(Op::Convert) &&
           isInteger(E->operand(0)->operand(0)->Ty) && Powers.contains(E->operand(1)->Variable);
  };
  walk(IR.Body, [&](Stmt &S) {
    if (IR.Floats.MayContract && Steps.lookup_or(&S, Combiner::Set) == Combiner::Add &&
        none_of(S.Value->Operands, IsDigit))
      S.Value = fused(IR.B, S.Value);
  });
}

} // namespace parloop
