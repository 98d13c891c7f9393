#include "compiler/schedule/Shares.h"

#include "compiler/analysis/Accumulation.h"
#include "compiler/schedule/Overflow.h"

using namespace llvm;

namespace parloop {

/// Whether the initial value would count more than once if every share started from it.
static bool startsFromNothing(const Reduction &R) {
  return R.Is == Reduction::Kind::Fold &&
         is_contained({Combiner::Add, Combiner::Mul, Combiner::Xor}, R.Combine);
}

void startShare(Builder &B, const Reduction &R, Stmts &Out) {
  for (auto [V, Initial] : zip(R.Variables, R.Initials))
    Out.push_back(
        Stmt::assign(V, startsFromNothing(R) ? identityOf(B, R.Combine, V->Ty) : Initial));
  for (Var *V : {R.ChangedAt, R.Scale})
    if (V)
      Out.push_back(Stmt::assign(V, B.constant(V->Ty, 0)));
}

void foldShare(Builder &B, const Reduction &R, function_ref<const Expr *(Var *)> Other,
               Stmts &Out) {
  Var *V = R.Variables[0];
  if (R.Scale)
    Out.push_back(Stmt::assign(R.Scale, B.binary(Op::Add, B.read(R.Scale), Other(R.Scale))));
  if (R.Scale && R.Combine == Combiner::Mul)
    return multiplyScaled(B, R, Other(V), Out);
  Out.push_back(Stmt::assign(V, combine(B, R.Combine, B.read(V), Other(V))));
}

void includeInitial(Builder &B, const Reduction &R, Stmts &Out) {
  if (!startsFromNothing(R))
    return;
  Var *V = R.Variables[0];
  const Expr *Initial = R.Initials[0];
  if (R.Scale && R.Combine == Combiner::Mul) {
    multiplyScaled(B, R, Initial, Out);
    return Out.push_back(Stmt::assign(V, recoverProduct(B, R)));
  }
  Out.push_back(Stmt::assign(V, combine(B, R.Combine, Initial, B.read(V))));
  if (R.Scale)
    Out.push_back(
        Stmt::assign(V, recoverSum(B, B.read(V), addScaled(B, B.read(R.Scale), Initial))));
}

} // namespace parloop
