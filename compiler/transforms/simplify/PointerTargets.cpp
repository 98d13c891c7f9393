#include "compiler/transforms/simplify/PointerTargets.h"

using namespace llvm;

namespace parloop {

static constexpr unsigned MaxDepth = 3;

Target Target::join(const Target &Other) const {
  bool Differ = Anywhere || Other.Anywhere || (Root && Other.Root && Root != Other.Root);
  Target Both = {Differ ? nullptr : (Root ? Root : Other.Root), Differ, Via ? Via : Other.Via,
                 std::max(Depth, Other.Depth), Objects};
  for (Memory *Object : Other.Objects)
    if (!is_contained(Objects, Object))
      Both.Objects.push_back(Object);
  return Both;
}

PointerTargets::PointerTargets(ArrayRef<Stmt> Body) {
  for (bool Changed = true; std::exchange(Changed, false);)
    walk(Body, [&](const Stmt &S) { Changed |= flow(S); });
}

const void *PointerTargets::holderOf(const Stmt &S) const {
  if (S.Place)
    return objectOf(S.Place);
  return S.is(Stmt::Kind::Assign) ? S.Target : nullptr;
}

/// The same array, whether it is reached as a whole or piece by piece.
static const Expr *baseOf(const Expr *Pointer) {
  Pointer = arrayOf(Pointer);
  while (Pointer->is(Op::Field) && Pointer->Name.empty())
    Pointer = Pointer->operand(0);
  return Pointer;
}

Target PointerTargets::of(const Expr *E) const {
  if (E->Ty != Type::Ptr || E->isConst(0))
    return {};
  if (E->Invariant)
    return {baseOf(E)};
  switch (E->Code) {
  case Op::Object:
    return {.Objects = {E->Mem}};
  case Op::Read:
    return Holds.lookup(E->Variable);
  case Op::Field:
  case Op::Index:
    return of(E->operand(0));
  case Op::Select:
    return of(E->operand(1)).join(of(E->operand(2)));
  case Op::Load:
    return loadedFrom(E->operand(0));
  default:
    return Forged;
  }
}

Target PointerTargets::loadedFrom(const Expr *Pointer) const {
  Target Array = of(Pointer), Loaded;
  if (Array.mayBeHost())
    Loaded = {nullptr, true, Array.Root ? Array.Root : Array.Via,
              std::min(Array.Depth + 1, MaxDepth)};
  for (const Memory *Object : Array.Objects)
    Loaded = Loaded.join(Holds.lookup(Object));
  return Loaded;
}

/// Notes the objects whose addresses the root of \p E turns into numbers.
void PointerTargets::expose(const Expr *E) {
  if (E->Ty == Type::Ptr)
    return;
  if (E->is(Op::Convert) || E->is(Op::Bitcast))
    Forged = Forged.join({.Objects = of(E->operand(0)).Objects});
  else if (E->is(Op::Load) && E->Access.MayAlias)
    Forged = Forged.join({.Objects = loadedFrom(E->operand(0)).Objects});
}

bool PointerTargets::flow(const Stmt &S) {
  size_t Exposed = Forged.Objects.size();
  Target Into = S.Place ? of(S.Place->operand(0)) : Target();
  // Bytes that are copied as integers may be a pointer too.
  bool IsBytes = S.Place && S.Place->Access.MayAlias && S.Value->Ty != Type::Ptr;
  bool Copies = IsBytes && S.Value->is(Op::Load) && !Into.mayBeHost();
  walkOperands(S, [&](const Expr *E) {
    if (!Copies || E != S.Value)
      expose(E);
  });
  bool Changed = Forged.Objects.size() != Exposed;
  if (!S.Place && !S.is(Stmt::Kind::Assign))
    return Changed;
  Target Stored = Copies                            ? loadedFrom(S.Value->operand(0))
                  : IsBytes && !S.Value->isConst(0) ? Forged
                                                    : of(S.Value);
  auto Add = [&](const void *Holder) {
    Target &Held = Holds[Holder];
    Target Before = std::exchange(Held, Held.join(Stored));
    Changed |= Held != Before;
  };
  if (S.Target)
    Add(S.Target);
  for_each(Into.Objects, Add);
  return Changed;
}

} // namespace parloop
