// Loads and stores of values, in Clang's layout for the host.
#include "compiler/frontend/lower/Lowerer.h"

using namespace clang;

namespace parloop {

bool Lowerer::isPair(QualType T) const {
  return T->isAnyComplexType() || T->isMemberFunctionPointerType() ||
         (T->isIntegralOrEnumerationType() && !T->isBitIntType() && Ctx.getTypeSize(T) == 128);
}

std::optional<Type> Lowerer::partType(QualType T) const {
  if (const auto *Complex = T->getAs<ComplexType>()) {
    std::optional<Type> Part = simpleType(Ctx, Complex->getElementType());
    return Part && isFloat(*Part) ? Part : std::nullopt;
  }
  if (T->isAtomicType()) {
    std::optional<Type> Number = simpleType(Ctx, T.getAtomicUnqualifiedType());
    return Number == Type::Ptr ? std::nullopt : Number;
  }
  if (isPair(T))
    return Type::U64;
  return isShortFloat(T) ? Type::U16 : simpleType(Ctx, T);
}

bool Lowerer::canAccess(Place P) {
  if (P.Ty->isAtomicType() ? !partType(P.Ty) || P.Alignment < sizeOf(*partType(P.Ty))
                           : P.Ty.isVolatileQualified())
    refuse(Reason::VolatileOrAtomic,
           P.Ty->isAtomicType() ? "an atomic access" : "a volatile access");
  else if (!partType(P.Ty) || (P.BitField && isPair(P.Ty)))
    refuse(Reason::UnsupportedType, P.Ty.getUnqualifiedType().getAsString(Ctx.getPrintingPolicy()));
  else
    return true;
  return false;
}

static bool isAtomic(Place P) { return P.IsAtomic || P.Ty->isAtomicType(); }

// Devices fault on misaligned accesses, so those are made of aligned pieces.
const Expr *Lowerer::loadRaw(Type Ty, Place From) {
  if (From.Alignment >= sizeOf(Ty))
    return hold(B.load(Ty, From.Address,
                       {.Where = Here, .MayAlias = From.MayAlias, .IsAtomic = isAtomic(From)}));
  Type Piece = integerType(From.Alignment, false), Wide = wrappingType(Ty);
  const Expr *Bits = B.constant(Wide, 0);
  for (unsigned Offset = 0; Offset < sizeOf(Ty); Offset += From.Alignment) {
    const Expr *Part = hold(B.load(Piece, B.field(From.Address, Offset, "", 0), {Here, true}));
    Bits = B.binary(Op::Or, Bits, B.binary(Op::Shl, B.convert(Part, Wide), 8ULL * Offset));
  }
  return hold(B.bitcast(B.convert(Bits, integerType(sizeOf(Ty), false)), Ty));
}

void Lowerer::storeRaw(Place To, const Expr *V) {
  if (To.Alignment >= sizeOf(V->Ty))
    return emit(
        Stmt::store(B.load(V->Ty, To.Address,
                           {.Where = Here, .MayAlias = To.MayAlias, .IsAtomic = isAtomic(To)}),
                    V));
  if (isFloat(V->Ty))
    IR.PiecewiseStores.insert(Here.Begin);
  Type Piece = integerType(To.Alignment, false);
  const Expr *Bits =
      hold(B.convert(B.bitcast(V, integerType(sizeOf(V->Ty), false)), wrappingType(V->Ty)));
  for (unsigned Offset = 0; Offset < sizeOf(V->Ty); Offset += To.Alignment)
    emit(Stmt::store(B.load(Piece, B.field(To.Address, Offset, "", 0), {Here, true}),
                     B.convert(B.binary(Op::Shr, Bits, 8ULL * Offset), Piece)));
}

namespace {
/// The part of a bit-field that lies in one byte.
struct BitSlice {
  uint64_t Byte;
  unsigned InByte, InField, Count;

  uint64_t mask() const { return (1U << Count) - 1; }
};
} // namespace

static unsigned widthOf(const FieldDecl *Field) {
  return std::min<unsigned>(Field->getBitWidthValue(),
                            Field->getASTContext().getTypeSize(Field->getType()));
}

// Byte by byte, a bit-field touches nothing but itself and the bit-fields beside it.
static SmallVector<BitSlice> slicesOf(const FieldDecl *Field) {
  SmallVector<BitSlice> Slices;
  uint64_t Start = Field->getASTContext().getFieldOffset(Field);
  for (unsigned Done = 0, Width = widthOf(Field); Done < Width; Done += Slices.back().Count) {
    unsigned InByte = (Start + Done) % 8;
    Slices.push_back({(Start + Done) / 8, InByte, Done, std::min(8 - InByte, Width - Done)});
  }
  return Slices;
}

static const Expr *truncateToField(Builder &B, const Expr *Bits, const FieldDecl *Field, Type Ty) {
  unsigned Unused = 64 - widthOf(Field);
  const Expr *AtTop = B.binary(Op::Shl, B.convert(Bits, Type::U64), Unused);
  return B.convert(B.binary(Op::Shr, B.convert(AtTop, integerType(8, isSigned(Ty))), Unused), Ty);
}

const Expr *Lowerer::loadBitField(Place From, Type Ty) {
  const Expr *Bits = B.constant(Type::U64, 0);
  for (BitSlice Slice : slicesOf(From.BitField)) {
    const Expr *Byte = loadRaw(Type::U8, offsetPlace(From, Slice.Byte, Ctx.UnsignedCharTy));
    const Expr *Part = B.binary(Op::Shr, B.convert(Byte, Type::U64), Slice.InByte);
    Bits = B.binary(Op::Or, Bits, B.binary(Op::Shl, Part, Slice.InField));
  }
  return hold(truncateToField(B, Bits, From.BitField, Ty));
}

const Expr *Lowerer::storeBitField(Place To, const Expr *V) {
  const Expr *Bits = hold(B.convert(V, Type::U64));
  for (BitSlice Slice : slicesOf(To.BitField)) {
    Place Byte = offsetPlace(To, Slice.Byte, Ctx.UnsignedCharTy);
    const Expr *Kept = B.binary(Op::And, B.convert(loadRaw(Type::U8, Byte), Type::U64),
                                ~(Slice.mask() << Slice.InByte) & 0xFF);
    const Expr *Part = B.binary(Op::And, B.binary(Op::Shr, Bits, Slice.InField), Slice.mask());
    storeRaw(Byte,
             B.convert(B.binary(Op::Or, Kept, B.binary(Op::Shl, Part, Slice.InByte)), Type::U8));
  }
  return truncateToField(B, Bits, To.BitField, V->Ty);
}

Value Lowerer::load(Place From) {
  if (!canAccess(From))
    return temporaries(From.Ty);
  Type Part = *partType(From.Ty);
  if (From.Ty->isNullPtrType())
    return {B.constant(Type::Ptr, 0)};
  if (From.BitField)
    return {loadBitField(From, Part)};
  if (!isPair(From.Ty)) {
    const Expr *Loaded = loadRaw(Part, From);
    // This keeps a loop that only waits for another thread from looking dead.
    if (isAtomic(From))
      exitUnlessHolds(From, Loaded);
    return {Loaded};
  }
  const Expr *Low = loadRaw(Part, offsetPlace(From, 0, From.Ty));
  return {Low, loadRaw(Part, offsetPlace(From, sizeOf(Part), From.Ty))};
}

Value Lowerer::store(Place To, Value V) {
  if (!canAccess(To) || !V.Low)
    return V;
  if (To.BitField)
    return {storeBitField(To, V.Low)};
  V = hold(V);
  if (!V.High) {
    storeRaw(To, V.Low);
    return V;
  }
  storeRaw(offsetPlace(To, 0, To.Ty), V.Low);
  storeRaw(offsetPlace(To, sizeOf(V.Low->Ty), To.Ty), V.High);
  return V;
}

} // namespace parloop
