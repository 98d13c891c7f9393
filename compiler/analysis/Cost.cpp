#include "compiler/analysis/Cost.h"

#include "compiler/ir/Intrinsics.h"

using namespace llvm;

namespace parloop {

/// Without its operands.
static Cost costOfOperation(const Expr *E) {
  switch (E->Code) {
  case Op::Const:
  case Op::Read:
  case Op::Slot:
  case Op::SlotAddress:
  case Op::Learned:
  case Op::TripCount:
  case Op::Length:
    return {};
  case Op::Object:
    return {1, 0};
  case Op::Load:
    return {1, 3, E->Access.Number != 0};
  case Op::Call:
    return {infoOf(E->callee()).GpuCost, infoOf(E->callee()).CpuTicks};
  case Op::Convert:
    return {0, isFloat(E->Ty) ? 2U : 0U};
  case Op::Select:
    return {1, 2};
  case Op::Field:
  case Op::Index:
  case Op::Distance:
  CASE_ARITHMETIC:
  CASE_COMPARISON:
  case Op::Neg:
  case Op::Not:
  case Op::Bitcast:
    if (E->is(Op::Div) || E->is(Op::Rem))
      return E->operand(1)->is(Op::Const) ? Cost{1, 6} : Cost{10, 32};
    // Most integer arithmetic is on addresses, where the CPU does it for free.
    return {1, isFloat(E->Ty) ? 2U : 1U};
  }
  llvm_unreachable("not an operation");
}

Cost ownCostOf(const Stmt &S) {
  Cost Total = {.GpuInstructions = 1};
  walkOperands(S, [&](const Expr *E) {
    // Compilers move what is invariant out of the loop.
    if (!E->Invariant)
      Total += costOfOperation(E);
  });
  if (S.Place)
    Total += {0, S.is(Stmt::Kind::Update) ? 32U : 3U, S.Place->Access.Number != 0};
  if (S.is(Stmt::Kind::If))
    Total.CpuTicks += 8;
  // Each operation in a chain of floats waits for the result of the last.
  if (S.is(Stmt::Kind::Assign) && isFloat(S.Value->Ty) && mentions(S.Value, S.Target))
    Total.CpuTicks += 16;
  return Total;
}

Cost costOf(ArrayRef<Stmt> List) {
  Cost Total;
  walk(List, [&](const Stmt &S) { Total += ownCostOf(S); });
  return Total;
}

} // namespace parloop
