// Loads and stores whose addresses differ between lanes.
//
// An address is seldom known to be consecutive: its subscript may wrap, or be clamped at an edge.
// So each vector is tested, and goes lane by lane if it is not. Only the part of the address that
// varies is tested, which seldom changes in an inner loop.
#include "compiler/cpu/lanes/LaneEmitter.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace parloop::cpu {

/// The operand by which alone \p E varies, and the factor with which it does.
static std::pair<const Expr *, int64_t> movingPart(const Divergence &Lanes, const Expr *E) {
  if (E->is(Op::Convert) && (isInteger(E->operand(0)->Ty) || E->operand(0)->Ty == Type::Ptr))
    return {E->operand(0), 1};
  if (!E->is(Op::Add) && !E->is(Op::Index) && !E->is(Op::Sub) && !E->is(Op::Mul))
    return {};
  bool IsRight = Lanes.varies(E->operand(1));
  const Expr *Moves = E->operand(IsRight), *Stays = E->operand(!IsRight);
  if (Lanes.varies(Stays))
    return {};
  if (!E->is(Op::Mul))
    return {Moves, E->is(Op::Sub) && IsRight ? -1 : 1};
  if (Stays->is(Op::Const) && isInt<16>(Stays->signedValue()) && !Stays->isConst(0))
    return {Moves, Stays->signedValue()};
  return {};
}

/// What cannot be taken apart is taken to count up, but for a product, such as the start of a row.
std::optional<int64_t> LaneEmitter::likelyStep(const Expr *E) const {
  if (std::optional<int64_t> Step = Lanes->stepOf(E))
    return Step;
  if (auto [Moves, Factor] = movingPart(*Lanes, E); Moves) {
    std::optional<int64_t> Inner = likelyStep(Moves);
    return Inner && isInt<32>(*Inner) ? std::optional(*Inner * Factor) : std::nullopt;
  }
  if (const Expr *Inside = Lanes->awayFromEdges(E))
    return likelyStep(Inside);
  if (LikelySteps.contains(E->Variable))
    return LikelySteps.at(E->Variable);
  if (!E->is(Op::Add))
    return E->is(Op::Mul) ? std::nullopt : std::optional(1);
  std::optional<int64_t> Left = likelyStep(E->operand(0)), Right = likelyStep(E->operand(1));
  return !Right || (Left && std::abs(*Left) < std::abs(*Right)) ? Left : Right;
}

LaneEmitter::Progression LaneEmitter::progression(const Expr *E, int64_t Step) {
  llvm::Type *Ty = typeOf(E->Ty)->getScalarType();
  bool IsKnown = Lanes->stepOf(E) == Step;
  if (IsKnown && Firsts.contains(E->Variable))
    return {IR.CreateLoad(Ty, Firsts[E->Variable]), IR.getTrue()};
  auto [Moves, Factor] = movingPart(*Lanes, E);
  if (!Moves || !Lanes->varies(Moves) || Step % Factor != 0) {
    Value *Vector = value(E), *First = IR.CreateExtractElement(Vector, uint64_t{0});
    Value *Expected = IR.CreateAdd(IR.CreateVectorSplat(Width, First), steps(E->Ty, Step));
    Value *Strays = IR.CreateAnd(mask(), IR.CreateICmpNE(Vector, Expected));
    return {First, IsKnown ? IR.getTrue() : IR.CreateNot(any(Strays))};
  }

  bool Widens = E->is(Op::Convert) && sizeOf(E->Ty) > sizeOf(Moves->Ty);
  auto [First, Holds] =
      Widens ? widenedProgression(Moves, Step) : progression(Moves, Step / Factor);
  return {E->is(Op::Convert) ? IR.CreateTrunc(First, Ty) : follow(E, Moves, First), Holds};
}

/// Of \p E extended to 64 bits. Its signed sums do not overflow in any running lane.
LaneEmitter::Progression LaneEmitter::widenedProgression(const Expr *E, int64_t Step) {
  auto [Moves, Factor] = movingPart(*Lanes, E);
  if (E->Ty == Type::I32 && !E->is(Op::Convert) && Moves && Step % Factor == 0) {
    auto [First, Holds] = widenedProgression(Moves, Step / Factor);
    return {follow(E, Moves, First), Holds};
  }
  auto [First, Holds] = progression(E, Step);
  First = IR.CreateIntCast(First, IR.getInt64Ty(), isSigned(E->Ty));
  if (R.Counters.contains(E) && Lanes->stepOf(E) == Step)
    return {First, Holds};
  // The last lane must not have wrapped.
  unsigned Bits = 8 * sizeOf(E->Ty);
  int64_t Low = isSigned(E->Ty) ? minIntN(Bits) : 0;
  int64_t Limit = (Step < 0 ? Low : Low + maxIntN(Bits + 1)) - Step * (Width - 1);
  Value *Fits =
      IR.CreateICmp(Step < 0 ? CmpInst::ICMP_SGE : CmpInst::ICMP_SLE, First, IR.getInt64(Limit));
  return {First, IR.CreateAnd(Fits, Holds)};
}

/// The sum or the product \p E where its operand \p Moves is \p Moved, in the type of that.
Value *LaneEmitter::follow(const Expr *E, const Expr *Moves, Value *Moved) {
  bool IsLeft = Moves == E->operand(0);
  Value *Stays = IR.CreateSExt(scalar(E->operand(IsLeft)), Moved->getType());
  if (E->is(Op::Sub))
    return IsLeft ? IR.CreateSub(Moved, Stays) : IR.CreateSub(Stays, Moved);
  return E->is(Op::Mul) ? IR.CreateMul(Moved, Stays) : IR.CreateAdd(Moved, Stays);
}

/// Whether the processor can leave out some elements of an access.
bool LaneEmitter::hasMasks(Type Ty) const {
  return VectorBits >= 512 || (VectorBits != 0 && sizeOf(Ty) >= 4);
}

/// Lane 0 is at the offset \p First, and lanes are \p Gap elements apart.
Value *LaneEmitter::accessSpan(const Expr *Place, Value *First, int64_t Gap, Value *Stored) {
  Align Natural(sizeOf(Place->Ty));
  SmallVector<int> ElementOfLane, LaneOfElement(Width * std::abs(Gap), static_cast<int>(Width));
  for (int64_t Lane = 0; Lane < Width; ++Lane) {
    ElementOfLane.push_back(static_cast<int>(Gap < 0 ? Width - 1 - Lane : Lane * Gap));
    LaneOfElement[ElementOfLane.back()] = static_cast<int>(Lane);
  }
  auto Spread = [&](Value *V) {
    return IR.CreateShuffleVector(V, Constant::getNullValue(V->getType()), LaneOfElement);
  };
  Value *Lowest = IR.CreateSub(First, IR.getInt64(ElementOfLane[0] * Natural.value()));
  Value *Address = Place->Mem->Space == Memory::Kind::Paged
                       ? IR.CreateIntToPtr(Lowest, IR.getPtrTy())
                       : IR.CreatePtrAdd(base(Place->Mem), Lowest);
  Value *Wanted =
      Spread(hasMasks(Place->Ty) ? mask() : Constant::getAllOnesValue(typeOf(Type::Bool)));
  if (Stored) {
    IR.CreateMaskedStore(Spread(IR.CreateZExt(Stored, storedType(Place->Ty))), Address, Natural,
                         Wanted);
    return nullptr;
  }
  auto *Span = FixedVectorType::get(storedType(Place->Ty)->getScalarType(), LaneOfElement.size());
  Value *Loaded = IR.CreateShuffleVector(
      IR.CreateMaskedLoad(Span, Address, Natural, Wanted, Constant::getNullValue(Span)),
      ElementOfLane);
  return Place->Ty == Type::Bool ? IR.CreateIsNotNull(Loaded) : Loaded;
}

/// Each lane works out its own address. LLVM would move vectors of them into the code around.
Value *LaneEmitter::accessEach(const Expr *Place, const Stmt *Writer, Value *Stored) {
  SmallVector<const Expr *> Given;
  SmallVector<Value *> Values;
  walk(Place, [&](const Expr *E) {
    if (Lanes->varies(E->Variable) && !Firsts.contains(E->Variable) && !is_contained(Given, E))
      Values.push_back(value(Given.emplace_back(E)));
  });
  if (!Writer)
    return eachLane(Given, Values, [&] { return load(Place); });
  Given.push_back(Writer->Value);
  Values.push_back(Stored);
  return eachLane(Given, Values, [&]() -> Value * {
    Emitter::emit(*Writer);
    return nullptr;
  });
}

/// Reads \p Place, unless there is a \p Writer.
Value *LaneEmitter::access(const Expr *Place, const Stmt *Writer) {
  const Expr *Offset = Place->operand(0);
  Value *Stored = Writer ? value(Writer->Value) : nullptr;
  auto OneByOne = [&] { return accessEach(Place, Writer, Stored); };
  int64_t Size = sizeOf(Place->Ty), Step = likelyStep(Offset).value_or(1);
  Step = Step == 1 ? Size : Step;
  int64_t Gap = Step % Size == 0 ? Step / Size : 0;
  if (!isNarrowGap(Gap) || (Gap > 1 && !hasMasks(Place->Ty)) ||
      (Writer && Writer->is(Stmt::Kind::Update)))
    return OneByOne();
  auto [First, Holds] = progression(Offset, Step);
  if (!hasMasks(Place->Ty))
    Holds = IR.CreateAnd(IR.CreateAndReduce(mask()), Holds);
  return either(Holds, [&] { return accessSpan(Place, First, Gap, Stored); }, OneByOne);
}

} // namespace parloop::cpu
