#include "compiler/analysis/Accumulation.h"
#include "compiler/analysis/Liveness.h"
#include "compiler/analysis/Sums.h"
#include "compiler/ir/Intrinsics.h"
#include "compiler/schedule/Schedule.h"

using namespace llvm;

namespace parloop {

/// The variables whose values follow from what \p Loop carries from one iteration to the next.
static DenseSet<const Var *> movingIn(const Stmt &Loop) {
  DenseSet<const Var *> Moving;
  if (Loop.Target)
    Moving.insert(Loop.Target);
  VarSet Exposed = exposedIn(Loop);
  for (const Var *V : assignedIn(Loop))
    if (Exposed.test(V->Id))
      Moving.insert(V);
  auto Moves = [&](const Expr *E) { return Moving.contains(E->Variable); };
  for (size_t Before = 0; Before != Moving.size();) {
    Before = Moving.size();
    walk(ArrayRef(Loop), [&](const Stmt &S) {
      if (S.is(Stmt::Kind::Assign) && contains(S.Value, Moves))
        Moving.insert(S.Target);
    });
  }
  return Moving;
}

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

static void fuseIn(Kernel &K, Stmt &Loop) {
  Builder &B = K.B;
  DenseSet<const Var *> Moving = movingIn(Loop);
  auto Moves = [&](const Expr *E) { return Moving.contains(E->Variable); };
  DenseMap<const Expr *, std::optional<Combiner>> Known;
  walk(Loop.Body, [&](Stmt &S) {
    const Expr *Old = floatSetBy(B, S);
    if (!Old || !uses(S.Value, Old) || (S.Place && contains(S.Place, Moves)))
      return;
    auto [Entry, IsNew] = Known.try_emplace(Old->Canonical);
    if (IsNew)
      Entry->second = plainCombiner(B, Loop, Old);
    K.RoundsDifferently |= Entry->second && mayReorder(K, *Entry->second, Old->Ty);
    if (Entry->second == Combiner::Add && K.MayContract)
      S.Value = fused(B, S.Value);
  });
}

Outcome fuseSums(Kernel &K) {
  walk(K.Body, [&](Stmt &S) {
    if (S.isLoop())
      fuseIn(K, S);
  });
  return std::nullopt;
}

} // namespace parloop
