#include "compiler/transforms/simplify/Simplify.h"

#include "llvm/ADT/MapVector.h"

#include <map>

using namespace llvm;

namespace parloop {

static void walkRoots(const Expr *E, function_ref<void(const Expr *)> Visit) {
  if (E->is(Op::Load) && E->Mem && E->Mem->Space == Memory::Kind::Private)
    return walkRoots(E->operand(0), Visit);
  if (E->is(Op::Load)) {
    const Expr *Root = splitConstantOffset(E->operand(0)).first;
    if (!Root->Operands.empty())
      walkRoots(Root, Visit);
    return;
  }
  if (E->Ty == Type::Ptr && E->Operands.empty())
    Visit(E);
  for (const Expr *Operand : E->Operands)
    walkRoots(Operand, Visit);
}

void walkEscapingRoots(ArrayRef<Stmt> List, function_ref<void(const Expr *)> Visit) {
  walk(List, [&](const Stmt &S) {
    for (const Expr *E : {S.Value, S.Place})
      if (E)
        walkRoots(E, Visit);
  });
}

/// Unlike the bytes of other types, those of a Bool do not all make a value.
static const Expr *reinterpret(Builder &B, const Expr *E, Type To) {
  return E->Ty == Type::Bool || To == Type::Bool ? B.convert(E, To) : B.bitcast(E, To);
}

void replacePlaces(Builder &B, Stmts &List, function_ref<const Expr *(const Expr *)> VariableAt) {
  auto Replace = [&](const Expr *E) {
    const Expr *Variable = E->is(Op::Load) ? VariableAt(E) : nullptr;
    return Variable ? reinterpret(B, Variable, E->Ty) : E;
  };
  transform(List, [&](Stmt S, Stmts &Out) {
    if (S.Value)
      S.Value = B.rewrite(S.Value, Replace);
    if (const Expr *Variable = S.Place ? VariableAt(S.Place) : nullptr)
      return Out.push_back(
          Stmt::assign(Variable->Variable, reinterpret(B, S.Value, Variable->Ty), S.Where));
    if (!S.Place)
      return Out.push_back(std::move(S));
    S.Place = B.rebuild(S.Place, B.rewrite(S.Place->operand(0), Replace));
    Out.push_back(S.Place->is(Op::Load) ? std::move(S) : Stmt::store(S.Place, S.Value));
  });
}

namespace {

struct Piece {
  Type Ty;
  bool Typed; ///< Some access has its declared type.
  StringRef Member;
  const Expr *Variable = nullptr;
};

struct ObjectUses {
  std::map<int64_t, Piece> Pieces;
  bool Whole = false; ///< It must stay in memory.
  bool Loaded = false;

  void add(const Expr *Place, int64_t Offset) {
    Piece Used = {Place->Ty, !Place->Access.MayAlias, Place->operand(0)->Name};
    Piece &Known = Pieces.try_emplace(Offset, Used).first->second;
    Whole |= sizeOf(Known.Ty) != sizeOf(Used.Ty);
    if (Used.Ty != Type::Bool && (Known.Ty == Type::Bool || (!Known.Typed && Used.Typed)))
      Known = Used;
    if (Known.Member.empty())
      Known.Member = Used.Member;
  }

  bool overlaps() const {
    return std::adjacent_find(Pieces.begin(), Pieces.end(), [](const auto &A, const auto &B) {
             return A.first + sizeOf(A.second.Ty) > B.first;
           }) != Pieces.end();
  }
};

} // namespace

static std::string pieceName(const Memory *Object, int64_t Offset, const Piece &Part) {
  if (Object->Size == sizeOf(Part.Ty))
    return Object->Name;
  if (Part.Member.empty() || Part.Member.starts_with("_"))
    return Object->Name + "_" + std::to_string(Offset / sizeOf(Part.Ty));
  return Object->Name + "_" + Part.Member.str();
}

void splitObjects(Builder &B, Stmts &List) {
  MapVector<Memory *, ObjectUses> Objects;
  bool Resolved = false;
  walkAccesses(List, [&](const Expr *Place, const Stmt *Writer) {
    Resolved |= Place->Mem != nullptr;
    if (auto [Root, Offset] = splitConstantOffset(Place->operand(0)); Root->is(Op::Object)) {
      Objects[Root->Mem].add(Place, Offset);
      Objects[Root->Mem].Loaded |= !Writer;
    }
  });
  if (Resolved || Objects.empty())
    return;
  DenseSet<const Memory *> Escaping;
  walkEscapingRoots(List, [&](const Expr *Root) { Escaping.insert(Root->Mem); });

  for (auto &[Object, Uses] : Objects) {
    Uses.Whole = Escaping.contains(Object) || (Uses.Loaded && (Uses.Whole || Uses.overlaps()));
    if (Uses.Whole || !Uses.Loaded)
      continue;
    for (auto &[Offset, Part] : Uses.Pieces) {
      Part.Variable = B.read(B.variable(pieceName(Object, Offset, Part), Part.Ty));
      Part.Variable->Variable->IsUser = Object->IsUser;
      Part.Variable->Variable->MayBeUninitialized = true;
    }
  }
  replacePlaces(B, List, [&](const Expr *Place) -> const Expr * {
    auto [Root, Offset] = splitConstantOffset(Place->operand(0));
    auto *Found = Root->is(Op::Object) ? Objects.find(Root->Mem) : Objects.end();
    if (Found == Objects.end() || Found->second.Whole)
      return nullptr;
    if (!Found->second.Loaded)
      return B.read(B.variable("unused", Place->Ty));
    return Found->second.Pieces.at(Offset).Variable;
  });
}

} // namespace parloop
