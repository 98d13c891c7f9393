#include "compiler/gpu/tune/Unfolder.h"

using namespace llvm;

namespace parloop::gpu {

static constexpr unsigned MaxSize = 2000;

void addSureLoads(const Expr *E, DenseSet<const Expr *> &Loads) {
  if (E->is(Op::Load))
    Loads.insert(E->Canonical);
  for (const Expr *Operand : E->Operands.take_front(E->is(Op::Select) ? 1 : E->Operands.size()))
    addSureLoads(Operand, Loads);
}

const Expr *Unfolder::expand(const Expr *E) const {
  bool IsKnown = true;
  E = B.rewrite(E, [&](const Expr *Part) {
    IsKnown &= !Part->is(Op::Load) || Part->Mem->Space != Memory::Kind::Private;
    const auto *Found = Values.find(Part->Variable);
    if (Found == Values.end())
      return Simplify && Part->Size <= MaxSize ? Simplify(Part) : Part;
    IsKnown &= Found->second != nullptr;
    return Found->second ? Found->second : Part;
  });
  return IsKnown && E->Size <= MaxSize ? E : nullptr;
}

void Unfolder::passBranch(const Stmt &S, const Expr *Condition) {
  MapVector<Var *, const Expr *> Taken = Values;
  pass(S.Body, false);
  std::swap(Taken, Values);
  pass(S.Other, false);
  for (Var *V : assignedIn(S)) {
    const Expr *Then = Taken.contains(V) ? Taken[V] : B.read(V), *Else = expand(B.read(V));
    const Expr *Test = Condition;
    // One test for nested branches.
    if (Then && Then->is(Op::Select) && Then->operand(2) == Else) {
      Test = B.logicalAnd(Test, Then->operand(0));
      Then = Then->operand(1);
    }
    const Expr *Either = Then && Else ? B.select(Test, Then, Else) : nullptr;
    Values[V] = Either && Either->Size <= MaxSize ? Either : nullptr;
  }
}

void Unfolder::pass(ArrayRef<Stmt> List, bool IsSure) {
  for (const Stmt &S : List) {
    bool IsPlain = S.is(Stmt::Kind::Assign) || S.is(Stmt::Kind::If);
    const Expr *Value = IsPlain ? expand(S.Value) : nullptr;
    if (Value && IsSure)
      addSureLoads(Value, SureLoads);
    if (Value && S.is(Stmt::Kind::If))
      passBranch(S, Value);
    else
      for (Var *V : assignedIn(S))
        Values[V] = Value;
  }
}

} // namespace parloop::gpu
