#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

static constexpr unsigned MaxPropagatedSize = 100;

static bool mayWrite(const Stmt &S) { return S.writesMemory() || S.is(Stmt::Kind::Call); }

namespace {

/// Walks forwards with a clock. A definition holds while nothing that it reads has changed since.
class Propagator {
public:
  Propagator(Builder &B, ArrayRef<Stmt> List, function_ref<bool(const Expr *)> Stays)
      : B(B), Stays(Stays) {
    walk(List, [&](const Stmt &S) {
      walkOperands(S, [&](const Expr *E) {
        if (E->Variable)
          ++Reads[E->Variable];
      });
    });
  }

  void visit(Stmts &List) {
    size_t Mark = Defined.size();
    Stmts Out;
    Out.reserve(List.size());
    for (Stmt &S : List) {
      visit(S);
      // A choice between places has become a branch.
      Out.push_back(S.Place && !S.Place->is(Op::Load) ? storeToChoice(B, S.Place, S.Value)
                                                      : std::move(S));
    }
    List = std::move(Out);
    for (; Defined.size() > Mark; Defined.pop_back())
      Definitions.erase(Defined.back());
  }

private:
  struct Definition {
    const Expr *Value;
    unsigned Time, LoopDepth;
  };

  bool holds(const Var *V, const Definition &D) const {
    if (LastChange.lookup(V) != D.Time || (D.Value->HasLoad && LastStore > D.Time))
      return false;
    return !contains(D.Value, [&](const Expr *E) {
      return E->Variable && LastChange.lookup(E->Variable) >= D.Time;
    });
  }

  bool isWorthIt(const Var *V, const Definition &D, const Stmt &User) const {
    const Expr *Value = D.Value;
    if (Value->Operands.empty())
      return !Value->is(Op::Call);
    if (Value->Size > MaxPropagatedSize ||
        (Stays && contains(Value, [this](const Expr *E) { return E->is(Op::Load) && Stays(E); })))
      return false;
    if (!Value->HasLoad && (Value->Invariant ? !isFloat(V->Ty) : V->Ty == Type::Ptr))
      return true;
    bool Copied = User.is(Stmt::Kind::Assign) && User.Value->reads(V);
    if (Reads.lookup(V) != 1 || D.LoopDepth != LoopDepth || (V->IsUser && !Copied))
      return false;
    // A pointer must stay free of loads, or it could not reach all of its uses.
    bool IntoPointer = User.is(Stmt::Kind::Assign) && User.Target->Ty == Type::Ptr && !Copied;
    return !IntoPointer || (!Value->HasLoad && V->Ty != Type::Bool);
  }

  const Expr *substitute(const Expr *E, const Stmt &User) {
    unsigned Budget = 4 * MaxPropagatedSize;
    return B.rewrite(E, [&](const Expr *Part) {
      auto Found = Definitions.find(Part->Variable);
      if (Found == Definitions.end())
        return Part;
      const auto &[V, D] = *Found;
      if (D.Value->Size - 1 > Budget || !isWorthIt(V, D, User) || !holds(V, D))
        return Part;
      Budget -= D.Value->Size - 1;
      // Whatever the copy stands for now has more readers.
      if (Reads.lookup(V) > 1)
        walk(D.Value, [&](const Expr *Inner) { Reads[Inner->Variable] += 2; });
      return D.Value;
    });
  }

  void visit(Stmt &S) {
    if (S.isLoop()) {
      ++LoopDepth;
      changeAllIn(S);
    }
    if (S.Place)
      S.Place = substitute(S.Place, S);
    if (S.Value)
      S.Value = substitute(S.Value, S);
    if (S.is(Stmt::Kind::Assign)) {
      Definitions[S.Target] = {S.Value, LastChange[S.Target] = ++Clock, LoopDepth};
      Defined.push_back(S.Target);
    } else if (mayWrite(S)) {
      LastStore = ++Clock;
    }
    visit(S.Body);
    visit(S.Other);
    LoopDepth -= S.isLoop();
  }

  void changeAllIn(const Stmt &Loop) {
    ++Clock;
    walk(ArrayRef(Loop), [&](const Stmt &S) {
      if (S.Target)
        LastChange[S.Target] = Clock;
      if (mayWrite(S))
        LastStore = Clock;
    });
  }

  Builder &B;
  function_ref<bool(const Expr *)> Stays;
  DenseMap<const Var *, unsigned> Reads, LastChange;
  DenseMap<const Var *, Definition> Definitions;
  std::vector<const Var *> Defined;
  unsigned Clock = 0, LastStore = 0, LoopDepth = 0;
};

} // namespace

Stmt storeToChoice(Builder &B, const Expr *Place, const Expr *Value) {
  if (!Place->is(Op::Select))
    return Stmt::store(Place, Value);
  auto StoreTo = [&](unsigned Side) {
    const Expr *Known = B.rewrite(Value, [&](const Expr *E) {
      return E->is(Op::Select) && same(E->operand(0), Place->operand(0)) ? E->operand(Side) : E;
    });
    return storeToChoice(B, Place->operand(Side), Known);
  };
  return Stmt::branch(Place->operand(0), {StoreTo(1)}, {StoreTo(2)});
}

void propagateValues(Builder &B, Stmts &List, function_ref<bool(const Expr *)> Stays) {
  Propagator(B, List, Stays).visit(List);
}

} // namespace parloop
