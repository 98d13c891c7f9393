#include "compiler/analysis/Formulas.h"

using namespace llvm;

namespace parloop {

void Formulas::enter(const Stmt &S) {
  for (const Var *V : assignedIn(S)) {
    SmallVector<const Var *> Stale = {V};
    for (auto [User, Formula] : Known)
      if (mentions(Formula, V))
        Stale.push_back(User);
    for (const Var *User : Stale)
      Known.erase(User);
  }
}

void Formulas::pass(const Stmt &S) {
  auto MayChange = [this](const Expr *E) { return E->is(Op::Load) && !isFixed(E->Mem); };
  bool IsPlain = S.is(Stmt::Kind::Assign) && !isFloat(S.Value->Ty) &&
                 !(S.Value->HasLoad && contains(S.Value, MayChange));
  const Expr *Formula = IsPlain ? expand(S.Value) : nullptr;
  enter(S);
  if (Formula && Formula->Size < 200 && !mentions(Formula, S.Target))
    Known[S.Target] = Formula;
}

const Expr *Formulas::expand(const Expr *E) const {
  return B->rewrite(E, [this](const Expr *Part) { return Known.lookup_or(Part->Variable, Part); });
}

} // namespace parloop
