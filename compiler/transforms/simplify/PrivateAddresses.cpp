#include "compiler/transforms/simplify/PrivateAddresses.h"

#include "compiler/transforms/simplify/Simplify.h"

#include <map>

using namespace llvm;

namespace parloop {

/// No type asks for more.
static constexpr uint64_t AssumedAlignment = 64;

static const Expr *rootOf(const Expr *Pointer) {
  while (Pointer->is(Op::Field) || Pointer->is(Op::Index))
    Pointer = Pointer->operand(0);
  return Pointer;
}

static const Expr *offsetOf(Builder &B, const Expr *Pointer) {
  if (Pointer->is(Op::Field))
    return B.binary(Op::Add, offsetOf(B, Pointer->operand(0)), Pointer->Imm);
  return Pointer->is(Op::Index)
             ? B.binary(Op::Add, offsetOf(B, Pointer->operand(0)), Pointer->operand(1))
             : B.constant(Type::I64, 0);
}

/// The same as \p E modulo \p Modulus, with an offset in place of a private address; or null.
static const Expr *withoutAddress(Builder &B, const Expr *E, uint64_t Modulus) {
  if (!isPowerOf2_64(Modulus) || Modulus > AssumedAlignment || !isInteger(E->Ty))
    return nullptr;
  if (E->is(Op::Convert) && rootOf(E->operand(0))->is(Op::Object))
    return B.convert(offsetOf(B, E->operand(0)), E->Ty);
  bool Divides =
      E->is(Op::Div) && E->operand(1)->is(Op::Const) && E->operand(1)->Imm <= AssumedAlignment;
  const Expr *Inner =
      Divides || E->is(Op::Convert)
          ? withoutAddress(B, E->operand(0), Modulus * (Divides ? E->operand(1)->Imm : 1))
          : nullptr;
  if (!Inner)
    return nullptr;
  return Divides ? B.binary(Op::Div, Inner, E->operand(1)) : B.convert(Inner, E->Ty);
}

static const Expr *foldTest(Builder &B, const Expr *E) {
  if (E->is(Op::Rem) && E->operand(1)->isConst(1))
    return B.constant(E->Ty, 0);
  if ((E->is(Op::And) || E->is(Op::Rem)) && E->operand(1)->is(Op::Const)) {
    const Expr *Offset = withoutAddress(B, E->operand(0), E->operand(1)->Imm + E->is(Op::And));
    return Offset ? B.binary(E->Code, Offset, E->operand(1)) : E;
  }
  if (E->is(Op::Distance) && rootOf(E->operand(0))->is(Op::Object) &&
      rootOf(E->operand(0)) == rootOf(E->operand(1)))
    return B.binary(Op::Sub, offsetOf(B, E->operand(0)), offsetOf(B, E->operand(1)));
  if ((!E->is(Op::Eq) && !E->is(Op::Ne)) || E->operand(0)->Ty != Type::Ptr)
    return E;
  const Expr *First = rootOf(E->operand(0)), *Second = rootOf(E->operand(1));
  if (!First->is(Op::Object))
    std::swap(First, Second);
  if (First->is(Op::Object) && First == Second)
    return B.binary(E->Code, offsetOf(B, E->operand(0)), offsetOf(B, E->operand(1)));
  return First->is(Op::Object) && (Second->is(Op::Object) || Second->Invariant)
             ? B.boolean(E->is(Op::Ne))
             : E;
}

namespace {

/// An object, and a fixed offset in it.
using Slot = std::pair<const Expr *, int64_t>;

/// Replaces loads of pointers from private objects by what has been stored there.
class Forwarder {
public:
  /// What each slot holds, where that is free of loads.
  using Contents = SmallDenseMap<Slot, const Expr *, 8>;

  explicit Forwarder(Builder &B) : B(B) {}

  void visit(Stmts &List, Contents Known) {
    auto Forward = [&](const Expr *E) {
      bool IsPointer = E->is(Op::Load) && E->Ty == Type::Ptr;
      return IsPointer ? Known.lookup_or(splitConstantOffset(E->operand(0)), E) : foldTest(B, E);
    };
    for (Stmt &S : List) {
      if (S.isLoop())
        forget(S, Known);
      if (S.Value)
        S.Value = B.rewrite(S.Value, Forward);
      if (S.Place)
        S.Place = B.rebuild(S.Place, B.rewrite(S.Place->operand(0), Forward));
      visit(S.Body, Known);
      visit(S.Other, Known);
      forget(S, Known);
      if (!S.Place || S.Value->Ty != Type::Ptr || S.Value->HasLoad ||
          rootOf(S.Value)->is(Op::Select))
        continue;
      if (Slot Where = splitConstantOffset(S.Place->operand(0)); Where.first->is(Op::Object))
        Known[Where] = S.Value;
    }
  }

private:
  static bool mayChange(const Stmt &S, Slot Where, const Expr *Value) {
    if (!S.Place)
      return S.Target ? mentions(Value, S.Target) : S.hasSideEffect() && !S.is(Stmt::Kind::Exit);
    const Expr *Root = rootOf(S.Place->operand(0));
    if (Root->Invariant || (Root->is(Op::Object) && Root != Where.first))
      return false;
    // A number goes at least to somewhere in its array.
    const Expr *Address = S.Place->operand(0), *Array = arrayOf(Address);
    bool Varies =
        isFloat(S.Place->Ty) && Array->Extent && splitConstantOffset(Address).first != Root;
    auto [Base, Offset] = splitConstantOffset(Varies ? Array : Address);
    auto Size = static_cast<int64_t>(Varies ? Array->Extent : sizeOf(S.Place->Ty));
    return Base != Where.first || (Offset < Where.second + 8 && Where.second < Offset + Size);
  }

  static void forget(const Stmt &Whole, Contents &Known) {
    if (Known.empty())
      return;
    walk(ArrayRef(Whole), [&](const Stmt &S) {
      for (auto &[Where, Value] : make_early_inc_range(Known))
        if (mayChange(S, Where, Value))
          Known.erase(Where);
    });
  }

  Builder &B;
};

} // namespace

/// Removes the stores of an object's own address into it, if nothing can load them.
static void dropSelfReferences(Stmts &List) {
  std::map<Slot, unsigned> Loaded;
  walkAccesses(List, [&](const Expr *Place, const Stmt *Writer) {
    if (Slot Where = splitConstantOffset(Place->operand(0)); !Writer && Where.first->is(Op::Object))
      Loaded[Where] = std::max(Loaded[Where], sizeOf(Place->Ty));
  });
  auto OwnerOf = [&](const Stmt &S) -> const Expr * {
    if (!S.Place || S.Value->Ty != Type::Ptr)
      return nullptr;
    auto [Object, Offset] = splitConstantOffset(S.Place->operand(0));
    if (!Object->is(Op::Object) || splitConstantOffset(S.Value).first != Object)
      return nullptr;
    auto Near = make_range(Loaded.lower_bound({Object, Offset - 7}),
                           Loaded.lower_bound({Object, Offset + 8}));
    return any_of(Near, [&](const auto &Load) { return Load.first.second + Load.second > Offset; })
               ? nullptr
               : Object;
  };
  if (!findStmt(List, OwnerOf))
    return;
  DenseSet<const Expr *> Escaping;
  walk(List, [&](const Stmt &S) {
    if (!OwnerOf(S))
      walkEscapingRoots(Stmt{.Place = S.Place, .Value = S.Value},
                        [&](const Expr *Root) { Escaping.insert(Root); });
  });
  transform(List, [&](Stmt S, Stmts &Out) {
    if (const Expr *Object = OwnerOf(S); !Object || Escaping.contains(Object))
      Out.push_back(std::move(S));
  });
}

void foldPrivateAddresses(Builder &B, Stmts &List) {
  Forwarder(B).visit(List, Forwarder::Contents());
  dropSelfReferences(List);
}

} // namespace parloop
