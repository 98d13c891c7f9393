#include "compiler/transforms/parallelize/Fills.h"

#include "compiler/analysis/Inductions.h"
#include "compiler/transforms/nest/Survey.h"
#include "compiler/transforms/parallelize/Grids.h"

using namespace llvm;

namespace parloop {

static bool isDirectlyIn(const Stmt *S, const Stmt *Loop) {
  return any_of(Loop->Body, [S](const Stmt &Own) { return &Own == S; });
}

/// Fills in Outer and LastCount, if the innermost of \p Loops is sure to run in the last iteration
/// of each of the others.
static bool findLastFill(Builder &B, const Trace &T, const LoopPath &Loops, Fill &Found) {
  const LoopSummary &Own = T.Loops.at(Loops.back()->Label);
  const Expr *Count = Own.Count || !Own.Complete ? Own.Count : unitTripCount(B, *Own.Counts);
  for (auto [Loop, Inner] : zip(Loops, drop_begin(Loops))) {
    const LoopSummary &Summary = T.Loops.at(Loop->Label);
    if (!Count || !Summary.Count || !isDirectlyIn(Inner, Loop) || findEscape(Loop->Body))
      return false;
    Count = inIteration(B, Summary, Count, B.binary(Op::Sub, Summary.Count, 1));
    Found.Outer.emplace_back(Loop->Label, Summary.Count);
  }
  Found.LastCount = Count;
  return Count->Invariant;
}

std::optional<Fill> findFill(const LoopIR &IR, const Trace &T, ArrayRef<AccessShape> Accesses,
                             bool KeepsValues) {
  Builder &B = IR.B;
  const AccessShape &First = Accesses.front();
  Survey All(IR, {}, IR.Body);
  auto Own =
      make_filter_range(All.Touches, [&](auto &A) { return A.Place->Mem == First.Place->Mem; });
  const Survey::Touch &Store = *Own.begin();
  const LoopPath &Loops = Store.Around;
  if (!First.Linear || !Store.Writes || Loops.size() < 2 || !isDirectlyIn(Store.By, Loops.back()))
    return std::nullopt;
  const Stmt *Scope = Loops.end()[-2];
  if (Loops.size() > 2 && !isDirectlyIn(Loops.back(), Scope))
    return std::nullopt;
  for (const Survey::Touch &A : Own)
    if (A.Place->Ty != First.Place->Ty || !is_contained(A.Around, Scope) ||
        (A.Place == Store.Place && &A != &Store))
      return std::nullopt;
  // Its values are copied out at the end of the body, before the step.
  if (KeepsValues && findStmt(Scope->Other, [&](const Stmt &S) {
        return S.Place && S.Place->Mem == First.Place->Mem;
      }))
    return std::nullopt;
  // Any other store must look as if it only changes what is there.
  for (const AccessShape &A : drop_begin(Accesses))
    if (A.writes() && none_of(Accesses, [&](const AccessShape &Other) {
          return &Other < &A && (Other.Offset - A.Offset).isZero();
        }))
      return std::nullopt;

  const Expr *Iteration = B.read(T.Loops.at(Loops.back()->Label).Iteration);
  std::optional<int64_t> Stride = First.Offset.coefficientOf(Iteration).asInteger();
  if (!Stride || !isInt<16>(*Stride) || std::abs(*Stride) < sizeOf(First.Place->Ty))
    return std::nullopt;
  const Expr *Start = (First.Offset - Polynomial::exact(B.binary(Op::Mul, Iteration, *Stride)))
                          .toExpr(B, Type::I64);
  Fill Found = {Store.Place, Start, *Stride, Scope->Label, {}};
  if (!Start->Invariant || (KeepsValues && !findLastFill(B, T, Loops, Found)))
    return std::nullopt;
  return Found;
}

} // namespace parloop
