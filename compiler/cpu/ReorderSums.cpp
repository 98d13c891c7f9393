// LLVM vectorises a loop that sums floats only if it may reorder the sum.
#include "compiler/analysis/Reductions.h"
#include "compiler/cpu/Schedule.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Overflow.h"

using namespace llvm;

namespace parloop::cpu {

/// A loop that is known to be shorter is unrolled, and the one around it may get the vectors.
static constexpr uint64_t MinVectorCount = 16;

bool isShort(const Context &C, const Stmt &Loop) {
  auto Found = C.T.Loops.find(Loop.Label);
  const Expr *Count = Found == C.T.Loops.end() ? nullptr : Found->second.Count;
  return Count && Count->is(Op::Const) && Count->Imm < MinVectorCount;
}

static bool gainsFromVectors(const Context &C, const Stmt &Loop) {
  // The rows of a sparse matrix are short, and a gather is little faster than its loads.
  auto Gathers = [&](const Expr *E) {
    return Loop.Label != C.IR.Label && E->is(Op::Load) && E->Mem->Space == Memory::Kind::Host &&
           E->operand(0)->HasLoad;
  };
  return !isShort(C, Loop) && !findEscape(Loop) && !findStmt(Loop.Body, [&](const Stmt &S) {
    return (S.isLoop() && !isShort(C, S)) || (S.is(Stmt::Kind::Break) && S.Label == Loop.Label) ||
           (S.Value && contains(S.Value, Gathers));
  });
}

static bool sets(Builder &B, const Stmt &S, const Expr *Old) {
  const Expr *Set = floatSetBy(B, S);
  return Set && same(Set, Old);
}

/// Whether every iteration writes the element \p Old, and nothing else in its memory.
static bool staysInRegister(Context &C, const Routine &R, const Stmt &Loop, const Expr *Old) {
  auto WritesBeside = [&](const Stmt &S) {
    return S.Place && S.Place->Mem == Old->Mem && !sets(C.B, S, Old);
  };
  return R.DisjointBases && Old->Mem->holdsProgramData() && !Old->operand(0)->HasLoad &&
         none_of(assignedIn(Loop), [Old](Var *V) { return mentions(Old, V); }) &&
         !findStmt(Loop, WritesBeside) && !jumpsTo(Loop.Body, Loop.Label) &&
         any_of(Loop.Body, [&](const Stmt &S) { return sets(C.B, S, Old); });
}

static bool isFree(Context &C, const Routine &R, const Stmt &Loop, const Expr *Old) {
  if (Old->Mem ? !staysInRegister(C, R, Loop, Old) : C.Floats.ExactSums.contains(Old->Variable))
    return false;
  std::optional<Combiner> Combine = combinerOf(C.B, Loop, Old);
  auto Sets = [&](const Stmt &S) { return sets(C.B, S, Old); };
  // Vectors do not help if the terms are doubles and the sum a float, nor if the term is invariant.
  return Combine && rounds(*Combine, Old->Ty) && mayReorder(C.IR, *Combine, Old->Ty) &&
         !findStmt(Loop.Other, Sets) && !findStmt(Loop.Body, [&](const Stmt &S) {
           const Expr *Term = Sets(S) ? matchAccumulation(C.B, S.Value, Old)->Operand : nullptr;
           return Term && (Term->Ty != Old->Ty || Term->Invariant);
         });
}

/// The step \p Value of a sum, with \p Old as an operand of its root. Only that may be reordered.
static const Expr *asOneOperation(Context &C, const Expr *Value, const Expr *Old) {
  // LLVM recognises a sum through `fmuladd`, but not through `fma`.
  if (isMultiplyAdd(Value) && same(Value->operand(2), Old))
    return C.IR.Floats.HostFuses ? C.B.call(Intrinsic::MulAdd, Value->Operands) : Value;
  auto [Combine, Operand] = *matchAccumulation(C.B, Value, Old);
  return combine(C.B, Combine, Old, Operand);
}

static void reorderIn(Context &C, const Routine &R, Stmt Loop, Stmts &Out) {
  Builder &B = C.B;
  DenseSet<const Expr *> Seen, Free;
  SmallVector<const Expr *> Unguarded;
  walk(Loop.Body, [&](const Stmt &S) {
    const Expr *Old = floatSetBy(B, S);
    if (!Old || !uses(S.Value, Old) || !Seen.insert(Old->Canonical).second ||
        !isFree(C, R, Loop, Old))
      return;
    Free.insert(Old->Canonical);
    if (none_of(C.IR.Reductions, [Old](const Reduction &Kept) {
          return Kept.Scale && is_contained(Kept.state(), Old->Variable);
        }))
      Unguarded.push_back(Old);
  });
  SumGuard Guard = guardSums(C.IR, Loop, Unguarded);
  for (Var *Scaled : Guard.Scaled)
    Free.insert(B.read(Scaled));
  walk(Loop.Body, [&](Stmt &S) {
    const Expr *Old = floatSetBy(B, S);
    S.Reassociates = Old && Free.contains(Old->Canonical);
    if (S.Reassociates)
      S.Value = asOneOperation(C, S.Value, Old);
  });
  const Expr *Runs = Loop.Value;
  Stmts Guarded = std::move(Guard.Before);
  Guarded.push_back(std::move(Loop));
  append(Guarded, std::move(Guard.After));
  // An element may not exist if the loop does not run.
  if (any_of(Unguarded, [](const Expr *Old) { return Old->Mem; }))
    Guarded = {Stmt::branch(Runs, std::move(Guarded))};
  append(Out, std::move(Guarded));
}

void reorderSumsIn(Context &C, const Routine &R, Stmts &List) {
  transform(List, [&](Stmt S, Stmts &Out) {
    if (S.is(Stmt::Kind::Loop) && gainsFromVectors(C, S))
      return reorderIn(C, R, std::move(S), Out);
    Out.push_back(std::move(S));
  });
}

void reorderSums(Context &C) {
  for (Routine *R : {&C.General, &C.Fast})
    reorderSumsIn(C, *R, R->Body);
}

} // namespace parloop::cpu
