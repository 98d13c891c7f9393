#include "compiler/transforms/simplify/Simplify.h"

using namespace llvm;

namespace parloop {

/// Bounds the search after each store.
static constexpr size_t MaxLookAhead = 32;

namespace {

struct Forwarder {
  Builder &B;
  const Expr *Place;
  Var *Stored;
  bool Used = false;

  bool isChangedBy(const Stmt &S) const {
    return findStmt(S, [this](const Stmt &Inner) {
      return Inner.writesMemory() || (Inner.Target && mentions(Place, Inner.Target));
    });
  }

  const Expr *replace(const Expr *E) {
    return B.rewrite(E, [this](const Expr *Part) {
      Used |= same(Part, Place);
      return same(Part, Place) ? B.read(Stored) : Part;
    });
  }

  void visit(MutableArrayRef<Stmt> List) {
    for (Stmt &S : List.take_front(MaxLookAhead)) {
      bool Last = isChangedBy(S);
      if (Last && S.isLoop())
        return;
      if (S.Value)
        S.Value = replace(S.Value);
      if (S.Place)
        S.Place = B.rebuild(S.Place, replace(S.Place->operand(0)));
      visit(S.Body);
      visit(S.Other);
      if (Last)
        return;
    }
  }
};

} // namespace

/// After `if (e.next >= N) { refill(); e.next = 0; }`, keeps the cursor in a variable, so that the
/// launch check sees its bound.
static void forwardReset(Builder &B, Stmt &S, MutableArrayRef<Stmt> Rest, Stmts &Out) {
  if (!S.is(Stmt::Kind::If) || !isComparison(S.Value->Code) || !S.Other.empty() || S.Body.empty())
    return;
  const Stmt &Reset = S.Body.back();
  const Expr *Tested = S.Value->operand(0), *Fresh = Reset.Value;
  if (Tested->is(Op::Convert))
    Tested = Tested->operand(0);
  if (!Reset.is(Stmt::Kind::Store) || !same(Reset.Place, Tested) || !Fresh->Invariant ||
      !isInteger(Fresh->Ty) || Tested->operand(0)->HasLoad || Tested->Access.IsAtomic ||
      any_of(assignedIn(S), [&](const Var *V) { return mentions(Tested, V); }))
    return;
  Forwarder Forward = {B, Tested, B.variable(Tested->Mem->Name + "_value", Tested->Ty)};
  Forward.visit(Rest);
  if (!Forward.Used)
    return;
  Out.push_back(Stmt::assign(Forward.Stored, Tested, S.Where));
  S.Value = Forward.replace(S.Value);
  S.Body.push_back(Stmt::assign(Forward.Stored, Fresh, S.Where));
}

void forwardStores(Builder &B, Stmts &List, bool OfFloats) {
  Stmts Out;
  for (MutableArrayRef<Stmt> Rest = List; !Rest.empty();) {
    Stmt &S = Rest.consume_front();
    forwardStores(B, S.Body, OfFloats);
    forwardStores(B, S.Other, OfFloats);
    forwardReset(B, S, Rest, Out);
    // The store might change its own address, if that is loaded.
    if (S.is(Stmt::Kind::Store) && (OfFloats || !isFloat(S.Value->Ty)) &&
        !S.Place->operand(0)->HasLoad && !S.Place->Access.IsAtomic) {
      Forwarder Forward = {B, S.Place, B.variable(S.Place->Mem->Name + "_value", S.Value->Ty)};
      Forward.visit(Rest);
      if (Forward.Used)
        Out.push_back(
            Stmt::assign(Forward.Stored, std::exchange(S.Value, B.read(Forward.Stored)), S.Where));
    }
    Out.push_back(std::move(S));
  }
  List = std::move(Out);
}

} // namespace parloop
