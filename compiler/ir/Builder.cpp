#include "compiler/ir/Builder.h"

#include "compiler/ir/Intrinsics.h"
#include "compiler/ir/LoopIR.h"

#include "parloop/abi/Integers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <bit>

using namespace llvm;

namespace parloop {

double floatValue(const Expr *Constant) {
  if (Constant->Ty == Type::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(Constant->Imm));
  return std::bit_cast<double>(Constant->Imm);
}

Var *Builder::variable(const Twine &Name, Type Ty, Var::Kind Role) {
  unsigned Id = nextVariableId();
  return &Variables.emplace_back(Var{.Name = Name.str(), .Ty = Ty, .Role = Role, .Id = Id});
}

const Expr *Builder::argument(const Twine &Name, const Expr *Definition) {
  Var *&V = Arguments[Definition->Canonical];
  if (!V) {
    V = variable(Name, Definition->Ty, Var::Kind::Argument);
    V->Definition = Definition;
  }
  return read(V);
}

Memory *Builder::memory(const Twine &Name, Memory::Kind Space, uint64_t Size) {
  auto Id = static_cast<unsigned>(Memories.size() + 1);
  return &Memories.emplace_back(Memory{.Name = Name.str(), .Space = Space, .Id = Id, .Size = Size});
}

static bool hostCanCompute(const Expr &E) {
  switch (E.Code) {
  case Op::Read:
    return E.Variable->Role == Var::Kind::Argument;
  case Op::Object:
  case Op::Load:
  case Op::Neg:
  case Op::Bitcast:
  case Op::Call:
    return false;
  case Op::Const:
  case Op::Field:
  case Op::Index:
  case Op::Distance:
  CASE_ARITHMETIC:
  CASE_COMPARISON:
  case Op::Not:
  case Op::Convert:
  case Op::Select:
  case Op::Slot:
  case Op::SlotAddress:
  case Op::Learned:
  case Op::TripCount:
  case Op::Length:
    return true;
  }
  llvm_unreachable("not an operation");
}

const Expr *Builder::make(Op Code, Type Ty, ArrayRef<const Expr *> Operands, Expr Rest) {
  Rest.Code = Code;
  Rest.Ty = Ty;
  Rest.Operands = Operands;
  FoldingSetNodeID ID;
  Rest.Profile(ID);
  void *Position = nullptr;
  if (const Expr *Known = Expressions.FindNodeOrInsertPos(ID, Position))
    return Known;

  Expr *E = new (Arena) Expr(Rest);
  E->Operands = Operands.copy(Arena);
  E->Name = Rest.Name.copy(Arena);
  E->Newest = E->Variable ? E->Variable->Id : 0;
  E->HasLoad = Code == Op::Load;
  E->Invariant = hostCanCompute(*E);
  SmallVector<const Expr *, 3> Plain;
  for (const Expr *Operand : Operands) {
    E->Size = SaturatingAdd(E->Size, Operand->Size);
    E->Newest = std::max(E->Newest, Operand->Newest);
    E->HasLoad |= Operand->HasLoad;
    E->Invariant &= Operand->Invariant;
    Plain.push_back(Operand->Canonical);
  }
  Expressions.InsertNode(E, Position);
  Rest.Access = {};
  E->Canonical = E->HasLoad ? make(Code, Ty, Plain, Rest) : E;
  return E;
}

const Expr *Builder::constant(Type Ty, uint64_t Bits) {
  Expr Rest;
  Rest.Imm = Bits & maskTrailingOnes<uint64_t>(Ty == Type::Bool ? 1 : 8 * sizeOf(Ty));
  return make(Op::Const, Ty, {}, Rest);
}

const Expr *Builder::number(Type Ty, double Value) {
  if (Ty == Type::F32)
    return constant(Ty, std::bit_cast<uint32_t>(static_cast<float>(Value)));
  if (Ty == Type::F64)
    return constant(Ty, std::bit_cast<uint64_t>(Value));
  return constant(Ty, static_cast<int64_t>(Value));
}

const Expr *Builder::unused(Type Ty) {
  Expr Rest;
  Rest.Name = "unused";
  return make(Op::Const, Ty, {}, Rest);
}

const Expr *Builder::read(Var *V) {
  Expr Rest;
  Rest.Variable = V;
  return make(Op::Read, V->Ty, {}, Rest);
}

const Expr *Builder::object(Memory *Private) {
  Expr Rest;
  Rest.Mem = Private;
  return make(Op::Object, Type::Ptr, {}, Rest);
}

// A load through a selected pointer becomes a selection of loads, so that `std::max(a, b)`, which
// returns a reference, ends up as a selection of values.
const Expr *Builder::load(Type Ty, const Expr *Address, Expr::AccessInfo Access, Memory *Mem) {
  assert(Address->Ty == (Mem ? Type::I64 : Type::Ptr));
  if (!Mem && Address->is(Op::Select))
    return select(Address->operand(0), load(Ty, Address->operand(1), Access),
                  load(Ty, Address->operand(2), Access));
  Expr Rest;
  Rest.Access = Access;
  Rest.Mem = Mem;
  return make(Op::Load, Ty, {Address}, Rest);
}

const Expr *Builder::element(Type Ty, Memory *Mem, const Expr *Position) {
  return load(Ty, binary(Op::Mul, convert(Position, Type::I64), sizeOf(Ty)), {}, Mem);
}

const Expr *Builder::field(const Expr *Pointer, uint64_t Offset, StringRef Name, uint64_t Extent) {
  assert(Pointer->Ty == Type::Ptr);
  if (Pointer->is(Op::Select))
    return select(Pointer->operand(0), field(Pointer->operand(1), Offset, Name, Extent),
                  field(Pointer->operand(2), Offset, Name, Extent));
  Expr Rest;
  Rest.Imm = Offset;
  Rest.Name = Name;
  Rest.Extent = Name.empty() ? 0 : Extent;
  return make(Op::Field, Type::Ptr, {Pointer}, Rest);
}

const Expr *Builder::index(const Expr *Pointer, const Expr *Bytes) {
  assert(Pointer->Ty == Type::Ptr && Bytes->Ty == Type::I64);
  if (Pointer->is(Op::Select))
    return select(Pointer->operand(0), index(Pointer->operand(1), Bytes),
                  index(Pointer->operand(2), Bytes));
  if (Pointer->is(Op::Index) && Pointer->operand(1)->is(Op::Const) && Bytes->is(Op::Const))
    return index(Pointer->operand(0), binary(Op::Add, Pointer->operand(1), Bytes));
  return make(Op::Index, Type::Ptr, {Pointer, Bytes});
}

const Expr *Builder::foldConstants(Op Code, const Expr *L, const Expr *R) {
  Type Ty = L->Ty;
  auto Widen = [Ty](const Expr *E) -> __int128 {
    return isSigned(Ty) ? static_cast<__int128>(E->signedValue()) : E->Imm;
  };
  __int128 X = Widen(L), Y = Widen(R);
  switch (Code) {
  case Op::Add:
    return constant(Ty, L->Imm + R->Imm);
  case Op::Sub:
    return constant(Ty, L->Imm - R->Imm);
  case Op::Mul:
    return constant(Ty, L->Imm * R->Imm);
  case Op::Div:
    return constant(Ty, Y ? X / Y : 0);
  case Op::Rem:
    return constant(Ty, Y ? X % Y : 0);
  case Op::Shl:
    return constant(Ty, L->Imm << (R->Imm & 63));
  case Op::Shr:
    return constant(Ty, X >> (R->Imm & 63));
  case Op::And:
    return constant(Ty, L->Imm & R->Imm);
  case Op::Or:
    return constant(Ty, L->Imm | R->Imm);
  case Op::Xor:
    return constant(Ty, L->Imm ^ R->Imm);
  case Op::Lt:
    return boolean(X < Y);
  case Op::Le:
    return boolean(X <= Y);
  case Op::Eq:
    return boolean(X == Y);
  case Op::Distance:
    return constant(Type::I64, L->Imm - R->Imm);
  case Op::Gt:
  case Op::Ge:
  case Op::Ne:
    return logicalNot(foldConstants(inverted(Code), L, R));
  default:
    llvm_unreachable("not a binary operation");
  }
}

static bool isUnique(const Expr *E) { return E->is(Op::Read) && E->Variable->IsUnique; }

static bool choosesAmongConstants(const Expr *E) {
  return E->is(Op::Select) && all_of(E->Operands.drop_front(), [](const Expr *Side) {
           return Side->is(Op::Const) || isUnique(Side) || choosesAmongConstants(Side);
         });
}

const Expr *Builder::foldIdentity(Op Code, const Expr *L, const Expr *R) {
  switch (Code) {
  case Op::Add:
  case Op::Or:
  case Op::Xor:
    if (L->isConst(0))
      return R;
    [[fallthrough]];
  case Op::Sub:
  case Op::Shl:
  case Op::Shr:
    return R->isConst(0) ? L : nullptr;
  case Op::Mul:
    if (L->isConst(0) || R->isConst(1))
      return L;
    return R->isConst(0) || L->isConst(1) ? R : nullptr;
  case Op::Div:
    return R->isConst(1) ? L : nullptr;
  case Op::Lt:
  case Op::Le:
  case Op::Gt:
  case Op::Ge:
    // What `<=>` gives, compared with 0.
    if (const Expr *Order = L->is(Op::Convert) ? L->operand(0) : L;
        R->isConst(0) && Order->Ty == Type::I8 && choosesAmongConstants(Order))
      return select(Order->operand(0), binary(Code, convert(Order->operand(1), L->Ty), R),
                    binary(Code, convert(Order->operand(2), L->Ty), R));
    return nullptr;
  case Op::Eq:
  case Op::Ne:
    if (isUnique(L) && isUnique(R))
      return boolean((L == R) == (Code == Op::Eq));
    if ((R->is(Op::Const) || isUnique(R)) && choosesAmongConstants(L))
      return select(L->operand(0), binary(Code, L->operand(1), R), binary(Code, L->operand(2), R));
    if (R->isConst(0) && L->is(Op::Convert) && L->operand(0)->Ty == Type::Bool)
      return Code == Op::Ne ? L->operand(0) : logicalNot(L->operand(0));
    return R->isConst(0) && L->is(Op::Object) ? boolean(Code == Op::Ne) : nullptr;
  default:
    return nullptr;
  }
}

const Expr *Builder::binary(Op Code, const Expr *L, const Expr *R) {
  assert(L->Ty == R->Ty || Code == Op::Shl || Code == Op::Shr);
  if (!isFloat(L->Ty)) {
    if (L->is(Op::Const) && R->is(Op::Const))
      return foldConstants(Code, L, R);
    // Two fixed places in one private object, such as the ends of an array that is sorted.
    if (L->Ty == Type::Ptr)
      if (auto [Root, Offset] = splitConstantOffset(L);
          Root->is(Op::Object) && Root == splitConstantOffset(R).first)
        return foldConstants(Code, constant(Type::I64, Offset),
                             constant(Type::I64, splitConstantOffset(R).second));
    if (const Expr *Folded = foldIdentity(Code, L, R))
      return Folded;
  }
  Type Ty = Code == Op::Distance ? Type::I64 : L->Ty;
  return make(Code, isComparison(Code) ? Type::Bool : Ty, {L, R});
}

const Expr *Builder::wrapping(Op Code, const Expr *L, const Expr *R) {
  Type Wide = wrappingType(L->Ty);
  return convert(binary(Code, convert(L, Wide), convert(R, Wide)), L->Ty);
}

const Expr *Builder::negate(const Expr *Float) {
  if (Float->is(Op::Const))
    return constant(Float->Ty, Float->Imm ^ (1ULL << (8 * sizeOf(Float->Ty) - 1)));
  return make(Op::Neg, Float->Ty, {Float});
}

const Expr *Builder::logicalNot(const Expr *E) {
  assert(E->Ty == Type::Bool);
  if (E->is(Op::Const))
    return boolean(!E->Imm);
  if (E->is(Op::Not))
    return E->operand(0);
  if (isComparison(E->Code) && !isFloat(E->operand(0)->Ty))
    return binary(inverted(E->Code), E->operand(0), E->operand(1));
  return make(Op::Not, Type::Bool, {E});
}

const Expr *Builder::convertConstant(const Expr *E, Type To) {
  if (isFloat(E->Ty))
    return isFloat(To) ? number(To, floatValue(E)) : nullptr;
  if (!isFloat(To))
    return constant(To, isSigned(E->Ty) ? E->signedValue() : E->Imm);
  // Larger integers would be rounded twice on their way to a float.
  int64_t Value = isSigned(E->Ty) ? E->signedValue() : static_cast<int64_t>(E->Imm);
  bool Fits = isSigned(E->Ty) ? isInt<53>(Value) : isUInt<53>(E->Imm);
  return Fits ? number(To, static_cast<double>(Value)) : nullptr;
}

const Expr *Builder::convert(const Expr *E, Type To) {
  if (E->Ty == To)
    return E;
  if (To == Type::Bool)
    return binary(Op::Ne, E, constant(E->Ty, 0));
  if (const Expr *Folded = E->is(Op::Const) ? convertConstant(E, To) : nullptr)
    return Folded;
  if (E->is(Op::Convert)) {
    const Expr *Inner = E->operand(0);
    bool KeepsLowBits =
        !isFloat(Inner->Ty) && !isFloat(E->Ty) && !isFloat(To) && sizeOf(To) <= sizeOf(E->Ty);
    if (KeepsLowBits || preservesValue(Inner->Ty, E->Ty))
      return convert(Inner, To);
  }
  return make(Op::Convert, To, {E});
}

const Expr *Builder::bitcast(const Expr *E, Type To) {
  assert(sizeOf(E->Ty) == sizeOf(To));
  if (E->Ty == To || (!isFloat(E->Ty) && !isFloat(To)))
    return convert(E, To);
  if (E->is(Op::Const))
    return constant(To, E->Imm);
  if (E->is(Op::Bitcast))
    return bitcast(E->operand(0), To);
  if (E->Ty == Type::Ptr || To == Type::Ptr)
    return To == Type::Ptr ? convert(bitcast(E, Type::U64), To)
                           : bitcast(convert(E, Type::U64), To);
  return make(Op::Bitcast, To, {E});
}

/// Whether \p E may be evaluated where the program would not.
static bool isHarmless(const Expr *E) {
  return !E->HasLoad && !E->is(Op::Div) && !E->is(Op::Rem) && !E->is(Op::Call) &&
         all_of(E->Operands, isHarmless);
}

const Expr *Builder::select(const Expr *Condition, const Expr *Then, const Expr *Else) {
  assert(Condition->Ty == Type::Bool && Then->Ty == Else->Ty);
  if (Condition->is(Op::Const))
    return Condition->Imm ? Then : Else;
  if (Then == Else || (Else->isConst(0) && Else == unused(Else->Ty) && isHarmless(Then)))
    return Then;
  if (Then->Ty == Type::Bool && Then->is(Op::Const) && Else->is(Op::Const))
    return Then->Imm ? Condition : logicalNot(Condition);
  // What is left of `<=>` in `<=` and in `>`.
  if (Condition->is(Op::Lt) && !isFloat(Condition->operand(0)->Ty) && Then->is(Op::Const) &&
      Else->is(Then->Imm ? Op::Eq : Op::Ne) && Else->Operands == Condition->Operands)
    return binary(Then->Imm ? Op::Le : Op::Gt, Else->operand(0), Else->operand(1));
  return make(Op::Select, Then->Ty, {Condition, Then, Else});
}

static bool isWidenedFloat(const Expr *E) {
  return E->is(Op::Convert) && E->Ty == Type::F64 && E->operand(0)->Ty == Type::F32;
}

const Expr *Builder::call(Intrinsic Id, ArrayRef<const Expr *> Operands) {
  const IntrinsicInfo &Info = infoOf(Id);
  assert(Info.accepts(Operands));
  Type Ty = Info.typeAt(0, Operands.empty() ? Type::Bool : Operands[0]->Ty);
  if (Info.has(IntrinsicInfo::Narrows) && all_of(Operands, isWidenedFloat)) {
    SmallVector<const Expr *, 2> Narrow;
    for (const Expr *Operand : Operands)
      Narrow.push_back(Operand->operand(0));
    return convert(call(Id, Narrow), Ty);
  }
  Expr Rest;
  Rest.Imm = static_cast<uint64_t>(Id);
  return make(Op::Call, Ty, Operands, Rest);
}

const Expr *Builder::fuse(Intrinsic Id, const Expr *Sum, unsigned Side) {
  const Expr *Product = Sum->operand(Side), *Addend = Sum->operand(1 - Side);
  bool Negates = Product->is(Op::Neg) != (Sum->is(Op::Sub) && Side == 1);
  if (Product->is(Op::Neg))
    Product = Product->operand(0);
  return call(Id, {Negates ? negate(Product->operand(0)) : Product->operand(0), Product->operand(1),
                   Sum->is(Op::Sub) && Side == 0 ? negate(Addend) : Addend});
}

static std::optional<uint64_t> foldTripCount(abi::Relation Test, ArrayRef<const Expr *> Operands) {
  if (!all_of(Operands, [](const Expr *E) { return E->is(Op::Const); }))
    return std::nullopt;
  abi::Type Counter = toAbi(Operands[0]->Ty), Bound = toAbi(Operands[1]->Ty);
  return abi::tripCount(abi::valueOf(Operands[0]->Imm, Counter), Counter, Test,
                        abi::valueOf(Operands[1]->Imm, Bound), Bound,
                        abi::signExtend(Operands[2]->Imm, abi::widthOf(Counter)));
}

const Expr *Builder::hostValue(Op Code, Type Ty, uint64_t Imm, ArrayRef<const Expr *> Operands) {
  if (Code == Op::TripCount)
    if (std::optional<uint64_t> Count = foldTripCount(static_cast<abi::Relation>(Imm), Operands))
      return constant(Ty, *Count);
  Expr Rest;
  Rest.Imm = Imm;
  return make(Code, Ty, Operands, Rest);
}

const Expr *Builder::rebuild(const Expr *E, ArrayRef<const Expr *> Operands) {
  if (Operands == E->Operands)
    return E;
  switch (E->Code) {
  case Op::Load:
    return load(E->Ty, Operands[0], E->Access, E->Mem);
  case Op::Field:
    return field(Operands[0], E->Imm, E->Name, E->Extent);
  case Op::Index:
    return index(Operands[0], Operands[1]);
  case Op::Neg:
    return negate(Operands[0]);
  case Op::Not:
    return logicalNot(Operands[0]);
  case Op::Convert:
    return convert(Operands[0], E->Ty);
  case Op::Bitcast:
    return bitcast(Operands[0], E->Ty);
  case Op::Select:
    return select(Operands[0], Operands[1], Operands[2]);
  case Op::Call:
    return call(E->callee(), Operands);
  case Op::TripCount:
  case Op::Length:
    return hostValue(E->Code, E->Ty, E->Imm, Operands);
  case Op::Distance:
  CASE_ARITHMETIC:
  CASE_COMPARISON:
    return binary(E->Code, Operands[0], Operands[1]);
  case Op::Const:
  case Op::Read:
  case Op::Object:
  case Op::Slot:
  case Op::SlotAddress:
  case Op::Learned:
    break;
  }
  llvm_unreachable("it has no operands");
}

const Expr *Builder::rewrite(const Expr *E, function_ref<const Expr *(const Expr *)> Replace) {
  SmallVector<const Expr *, 3> Operands;
  for (const Expr *Operand : E->Operands)
    Operands.push_back(rewrite(Operand, Replace));
  if (ArrayRef(Operands) == E->Operands)
    return Replace(E);
  // Folding may hand back an operand, which has been through Replace already.
  const Expr *Rebuilt = rebuild(E, Operands);
  return Rebuilt->Code == E->Code && !is_contained(Operands, Rebuilt) ? Replace(Rebuilt) : Rebuilt;
}

const Expr *Builder::substitute(const Expr *E, const Var *V, const Expr *Value) {
  return rewrite(E, [&](const Expr *Node) { return Node->reads(V) ? Value : Node; });
}

} // namespace parloop
