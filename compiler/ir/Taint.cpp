#include "compiler/ir/Taint.h"

using namespace llvm;

namespace parloop {

Taint::Taint(ArrayRef<Stmt> Body, std::function<bool(const Expr *)> IsSource,
             DenseSet<const Stmt *> Sources)
    : IsSource(std::move(IsSource)), Sources(std::move(Sources)) {
  for (size_t Before = SIZE_MAX; Before != Holders.size() + Left.size();) {
    Before = Holders.size() + Left.size();
    spread(Body, false);
  }
}

bool Taint::reaches(const Expr *E) const {
  return contains(E, [this](const Expr *Part) {
    return Holders.contains(Part->Variable) ||
           (Part->is(Op::Load) && Holders.contains(Part->Mem)) || IsSource(Part);
  });
}

bool Taint::affects(const Stmt &S) const {
  return controls(S) || Sources.contains(&S) || (S.Value && reaches(S.Value)) ||
         (S.Start && reaches(S.Start)) || (S.Place && reaches(S.Place->operand(0)));
}

void Taint::spread(ArrayRef<Stmt> List, bool IsControlled) {
  for (const Stmt &S : List) {
    if (IsControlled)
      Controlled.insert(&S);
    bool IsAffected = affects(S);
    if (IsAffected && S.Target)
      Holders.insert(S.Target);
    if (IsAffected && S.writesMemory())
      Holders.insert(S.Place->Mem);
    if (IsAffected && S.isJump())
      Left.insert(S.Label);
    spread(S.Body, IsAffected || Left.contains(S.Label));
    spread(S.Other, IsAffected || Left.contains(S.Label));
  }
}

} // namespace parloop
