#include "compiler/analysis/Accuracy.h"

#include "compiler/analysis/Reductions.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/ir/Taint.h"

using namespace llvm;

namespace parloop {

/// Whether the least change of a float operand may change the value of \p E altogether.
static bool isDiscontinuous(const Expr *E) {
  if (E->is(Op::Call))
    return isCallWith(E, IntrinsicInfo::Jumps);
  return !E->Operands.empty() && isFloat(E->operand(0)->Ty) && !isFloat(E->Ty);
}

static bool isInexact(const LoopIR &IR, const Expr *E) {
  if (E->is(Op::Call) && infoOf(E->callee()).Is != IntrinsicInfo::Exactness::Exact)
    return true;
  return IR.Floats.HasInexactArithmetic && !E->is(Op::Load) &&
         any_of(E->Operands, [](const Expr *Operand) { return isFloat(Operand->Ty); });
}

/// The statements that add to a sum, or multiply a product, whose order may change.
static DenseSet<const Stmt *> findReorderedSteps(const LoopIR &IR) {
  DenseSet<const Stmt *> Steps(from_range, findFloatReductionSteps(IR).keys());
  DenseSet<const Var *> Totals;
  for (const Reduction &R : IR.Reductions)
    if (R.Is == Reduction::Kind::Fold && rounds(R.Combine, R.Variables[0]->Ty))
      Totals.insert_range(R.Variables);
  walk(IR.Body, [&](const Stmt &S) {
    if (Totals.contains(S.Target) || (S.is(Stmt::Kind::Update) && rounds(S.Combine, S.Place->Ty)))
      Steps.insert(&S);
  });
  return Steps;
}

Accuracies findAccuracies(const LoopIR &IR) {
  if (IR.Options.StrictFP)
    return Accuracies();
  Taint Rounded(IR.Body, [&](const Expr *E) { return isInexact(IR, E); }, findReorderedSteps(IR));
  Taint Unstable(IR.Body, [&](const Expr *E) { return isDiscontinuous(E) && Rounded.reaches(E); });
  Accuracies Found;
  bool MayJump = false;
  walk(IR.Body, [&](const Stmt &S) {
    if (S.Place && S.Place->Access.Number && Rounded.affects(S))
      Found.Writes[S.Place->Access.Number] =
          Unstable.affects(S) ? abi::Accuracy::Unstable : abi::Accuracy::Rounded;
    walkOperands(S, [&](const Expr *E) { MayJump |= isDiscontinuous(E); });
  });
  for (const Cell &C : IR.Cells)
    if (const Expr *Value = C.Final ? C.Final : IR.B.read(C.Variable);
        !C.DeadAfter && Rounded.reaches(Value))
      Found.Cells[C.Variable] =
          Unstable.reaches(Value) ? abi::Accuracy::Unstable : abi::Accuracy::Rounded;
  if (!Found.Writes.empty() || !Found.Cells.empty())
    Found.Worst = MayJump ? abi::Accuracy::Unstable : abi::Accuracy::Rounded;
  return Found;
}

} // namespace parloop
