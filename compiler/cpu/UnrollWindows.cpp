// LLVM does not see that a window around a counter has a fixed width. Until such a loop is
// unrolled, it will not vectorise the one around it.
#include "compiler/analysis/Inductions.h"
#include "compiler/cpu/Schedule.h"

using namespace llvm;

namespace parloop::cpu {

static constexpr int64_t MaxWidth = 9, MaxUnrolledStatements = 256;

/// \p E without the small constants that are added to it in signed arithmetic, and their sum.
static std::pair<const Expr *, int64_t> splitOffset(const Expr *E) {
  if (!isSigned(E->Ty) || !(E->is(Op::Add) || E->is(Op::Sub)) || !E->operand(1)->is(Op::Const) ||
      !isInt<16>(E->operand(1)->signedValue()))
    return {E, 0};
  auto [Centre, Offset] = splitOffset(E->operand(0));
  return {Centre, Offset + E->operand(1)->signedValue() * (E->is(Op::Add) ? 1 : -1)};
}

int64_t windowWidth(Context &C, const Stmt &Loop) {
  LoopSummary Summary = C.T.Loops.lookup(Loop.Label);
  if (!Summary.Complete || Summary.Count || !unitTripCount(C.B, *Summary.Counts))
    return 0;
  auto [Start, Bound, Step, Relation] = *Summary.Counts;
  auto [Centre, First] = splitOffset(Start);
  auto [SameCentre, Last] = splitOffset(Bound);
  bool Inclusive = Relation == abi::Relation::Le || Relation == abi::Relation::Ge;
  return Centre == SameCentre ? (Last - First) * Step->signedValue() + Inclusive : 0;
}

void unrollWindows(Context &C) {
  // Bounds may then overflow in iterations that the original never reaches.
  if (C.Plan.Speculates || C.Plan.TestsExits)
    return;
  transform(C.Fast.Body, [&](Stmt S, Stmts &Out) {
    int64_t Width = S.is(Stmt::Kind::Loop) ? windowWidth(C, S) : 0, Size = 0;
    if (Width > 0)
      walk(ArrayRef(S), [&](const Stmt &) { ++Size; });
    if (Width <= 0 || Width > MaxWidth || Width * Size > MaxUnrolledStatements ||
        jumpsTo(S.Body, S.Label) || hasLoop(S.Body))
      return Out.push_back(std::move(S));
    for (int64_t Copy = 0; Copy < Width; ++Copy) {
      append(Out, S.Body);
      append(Out, S.Other);
    }
  });
}

} // namespace parloop::cpu
