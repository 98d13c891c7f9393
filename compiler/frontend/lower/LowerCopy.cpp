// Copying and filling memory, piece by piece, so that small objects can become variables.
#include "compiler/frontend/lower/Lowerer.h"

#include "clang/AST/RecordLayout.h"

#include <bit>

using namespace clang;

namespace parloop {

/// Larger objects are copied by a loop.
static constexpr uint64_t MaxUnrolledBytes = 256;

namespace {
struct Piece {
  uint64_t Offset;
  Type Ty;
  bool MayAlias = false;
  bool IsPadding = false;
};

/// Divides an object into its scalar members, and whatever lies between them.
class Pieces {
public:
  Pieces(const ASTContext &Ctx, QualType T, uint64_t Size) : Ctx(Ctx) {
    add(T, 0, false);
    llvm::sort(List, [](const Piece &A, const Piece &B) { return A.Offset < B.Offset; });
    uint64_t Alignment = std::min<uint64_t>(8, Ctx.getTypeAlignInChars(T).getQuantity()), Done = 0;
    for (Piece Next : std::exchange(List, {})) {
      pad(Done, Next.Offset, Alignment);
      List.push_back(Next);
      Done = Next.Offset + sizeOf(Next.Ty);
    }
    pad(Done, Size, Alignment);
  }

  SmallVector<Piece> List;

private:
  void pad(uint64_t From, uint64_t To, uint64_t Alignment) {
    for (; From < To; From += sizeOf(List.back().Ty)) {
      uint64_t Size =
          HasBitFields ? 1 : std::min(llvm::MinAlign(From, Alignment), std::bit_floor(To - From));
      List.push_back({From, integerType(Size, false), true, true});
    }
  }

  void addRecord(const RecordDecl *Record, uint64_t Offset, bool InUnion) {
    const ASTRecordLayout &Layout = Ctx.getASTRecordLayout(Record);
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
      for (const CXXBaseSpecifier &Base : Class->bases())
        if (!Base.isVirtual())
          add(Base.getType(),
              Offset +
                  Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl()).getQuantity(),
              InUnion);
    const FieldDecl *Largest = nullptr;
    for (const FieldDecl *Field : Record->fields()) {
      HasBitFields |= Field->isBitField();
      if (Field->isBitField() || Field->getType()->isIncompleteType())
        continue;
      if (!Record->isUnion())
        add(Field->getType(), Offset + Ctx.getFieldOffset(Field) / 8, InUnion);
      else if (!Largest || Ctx.getTypeSize(Field->getType()) > Ctx.getTypeSize(Largest->getType()))
        Largest = Field;
    }
    if (Largest)
      add(Largest->getType(), Offset, true);
  }

  void add(QualType T, uint64_t Offset, bool InUnion) {
    auto AddElements = [&](QualType Element, uint64_t Count) {
      for (uint64_t I = 0; I < Count; ++I)
        add(Element, Offset + I * Ctx.getTypeSize(Element) / 8, InUnion);
    };
    if (const ConstantArrayType *Array = Ctx.getAsConstantArrayType(T))
      AddElements(Array->getElementType(), Ctx.getTypeSize(T) ? Array->getZExtSize() : 0);
    else if (const auto *Complex = T->getAs<ComplexType>())
      AddElements(Complex->getElementType(), 2);
    else if (const auto *Vector = isLaneVector(T) ? T->getAs<VectorType>() : nullptr)
      InUnion = true, AddElements(Vector->getElementType(), Vector->getNumElements());
    else if (const RecordDecl *Record = T->getAsRecordDecl())
      addRecord(Record, Offset, InUnion);
    else if (std::optional<Type> Ty = isShortFloat(T) ? Type::U16 : simpleType(Ctx, T))
      List.push_back({Offset, InUnion && *Ty == Type::Bool ? Type::U8 : *Ty, InUnion});
  }

  const ASTContext &Ctx;
  bool HasBitFields = false;
};
} // namespace

/// The bytes that belong to an object; another may lie in its tail padding.
static uint64_t ownBytes(const ASTContext &Ctx, QualType T) {
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  return Class && Class->isEmpty() ? 0 : Ctx.getTypeInfoDataSizeInChars(T).Width.getQuantity();
}

static bool hasDataMemberPointer(QualType T) {
  const clang::Type *Element = T->getBaseElementTypeUnsafe();
  const CXXRecordDecl *Class = Element->getAsCXXRecordDecl();
  auto Has = [](const auto &Part) { return hasDataMemberPointer(Part.getType()); };
  return Class ? llvm::any_of(Class->bases(), Has) ||
                     llvm::any_of(llvm::make_pointee_range(Class->fields()), Has)
               : Element->isMemberDataPointerType();
}

void Lowerer::copyObject(Place To, const Place *From) {
  if (To.Ty.isVolatileQualified() || (From && From->Ty.isVolatileQualified()) ||
      (To.Ty->isRecordType() && To.Ty->getAsRecordDecl()->hasVolatileMember())) {
    refuse(Reason::VolatileOrAtomic, "a volatile access");
    return;
  }
  if (To.Ty->isIncompleteType() || !To.Ty->isConstantSizeType())
    return;
  if (!From && hasDataMemberPointer(To.Ty)) // Whose null is not zero.
    refuse(Reason::UnsupportedConstruct, "the clearing of a pointer to a data member");
  IR.PiecewiseStores.insert(Here.Begin);
  uint64_t Size = ownBytes(Ctx, To.Ty);
  if (Size > MaxUnrolledBytes) {
    const Expr *Count = B.constant(Type::I64, Size);
    return From ? copyBytes(To, *From, Count, false)
                : fillBytes(To, B.constant(Type::U8, 0), Count);
  }
  Pieces Parts(Ctx, To.Ty, Size);
  for (Piece Part : Parts.List) {
    auto Within = [&](Place Whole) {
      Whole.MayAlias |= Part.MayAlias;
      return offsetPlace(Whole, Part.Offset, Ctx.CharTy);
    };
    storeRaw(Within(To), From ? loadRaw(Part.Ty, Within(*From)) : B.constant(Part.Ty, 0));
  }
}

void Lowerer::zeroPadding(Place Record) {
  uint64_t Size = ownBytes(Ctx, Record.Ty);
  if (Size > MaxUnrolledBytes)
    return;
  Record.MayAlias = true;
  IR.PiecewiseStores.insert(Here.Begin);
  for (Piece Part : Pieces(Ctx, Record.Ty, Size).List)
    if (Part.IsPadding)
      storeRaw(offsetPlace(Record, Part.Offset, Ctx.CharTy), B.constant(Part.Ty, 0));
}

/// A power of two that divides \p E.
static uint64_t knownFactor(const Expr *E) {
  if (E->is(Op::Const))
    return llvm::MinAlign(E->Imm, 8);
  if (E->is(Op::Convert) && isInteger(E->operand(0)->Ty))
    return knownFactor(E->operand(0));
  if (E->is(Op::Mul))
    return std::max(knownFactor(E->operand(0)), knownFactor(E->operand(1)));
  return 1;
}

void Lowerer::forEachChunk(const Expr *Count, uint64_t Alignment, bool Backwards,
                           llvm::function_ref<void(const Expr *, Type)> Chunk) {
  uint64_t Size = std::min(Alignment, knownFactor(Count));
  const Expr *Chunks = hold(B.binary(Op::Div, B.convert(Count, Type::I64), Size), "count");
  auto At = [&](const Expr *Position) {
    if (Backwards)
      Position = B.binary(Op::Sub, B.binary(Op::Sub, Chunks, 1), Position);
    Chunk(B.binary(Op::Mul, Position, Size), integerType(Size, false));
  };
  Chunks->is(Op::Const) ? repeatOrUnroll(Chunks->Imm, At) : repeat(Chunks, At);
}

static Place chunkOf(Builder &B, Place Whole, const Expr *Offset, Type Ty) {
  return {B.index(Whole.Address, Offset), Whole.Ty, std::min<uint64_t>(Whole.Alignment, sizeOf(Ty)),
          true};
}

void Lowerer::copyBytes(Place To, Place From, const Expr *Count, bool MayOverlap) {
  auto Copy = [&](bool Backwards) {
    forEachChunk(Count, std::max(To.Alignment, From.Alignment), Backwards,
                 [&](const Expr *Offset, Type Ty) {
                   storeRaw(chunkOf(B, To, Offset, Ty), loadRaw(Ty, chunkOf(B, From, Offset, Ty)));
                 });
    return Value();
  };
  const Expr *Backwards = B.boolean(false);
  if (MayOverlap) {
    const Expr *Ahead = B.convert(B.binary(Op::Distance, To.Address, From.Address), Type::U64);
    Backwards = B.binary(Op::Lt, Ahead, B.convert(Count, Type::U64));
  }
  choose(Backwards, {}, [&] { return Copy(true); }, [&] { return Copy(false); });
}

void Lowerer::fillBytes(Place To, const Expr *Byte, const Expr *Count) {
  const Expr *Pattern =
      hold(B.binary(Op::Mul, B.convert(B.convert(Byte, Type::U8), Type::U64), 0x0101010101010101));
  forEachChunk(Count, To.Alignment, false, [&](const Expr *Offset, Type Ty) {
    storeRaw(chunkOf(B, To, Offset, Ty), B.convert(Pattern, Ty));
  });
}

} // namespace parloop
