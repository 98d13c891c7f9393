#include "compiler/gpu/tune/Interior.h"

#include "compiler/ir/Intrinsics.h"
#include "compiler/transforms/Speculation.h"

#include <bit>

using namespace llvm;

namespace parloop::gpu {

/// Stands for the middle of a level whose count is not a constant.
static constexpr int64_t UsualMiddle = 64;
/// So many periods can be added to a position without overflow.
static constexpr int64_t MostPeriods = 4, LongestPeriod = 1 << 28;

/// Visits the arguments in \p E, and those from which the host counts a loop's iterations.
static void walkArguments(const Expr *E, function_ref<void(const Expr *)> Visit) {
  walk(E, [&](const Expr *Part) {
    if (!Part->is(Op::Read) || !Part->Invariant)
      return;
    Visit(Part);
    if (const Expr *Definition = Part->Variable->Definition; Definition->is(Op::TripCount))
      walkArguments(Definition, Visit);
  });
}

Interior::Interior(Builder &B, ArrayRef<Axis> Axes, ArrayRef<const Expr *> Sizes)
    : NormalForms(B), Axes(Axes) {
  for (const Expr *Size : Sizes)
    if (Size->Invariant)
      walkArguments(Size, [&](const Expr *Argument) { Small.insert(Argument); });
}

bool Interior::isPositional(const Expr *E) const {
  return !contains(E, [&](const Expr *Part) {
    if (Part->is(Op::Read) && !Part->Invariant)
      return none_of(Axes, [&](const Axis &A) { return Part->reads(A.Position); });
    return Part->is(Op::Load) || Part->is(Op::Call) || Part->is(Op::Object) || isFloat(Part->Ty) ||
           mayTrap(Part);
  });
}

/// The axis for which \p P is a multiple of the position, by \p Slope, plus an invariant.
const Interior::Axis *Interior::soleAxis(const Polynomial &P, int64_t &Slope) const {
  const Axis *Found = nullptr;
  for (const Polynomial::Term &T : P.terms()) {
    if (all_of(T.Factors, [](const Expr *Factor) { return Factor->Invariant; }))
      continue;
    const Axis *Own = find_if(Axes, [&](const Axis &A) { return T.Factors[0]->reads(A.Position); });
    if (Found || T.Factors.size() != 1 || Own == Axes.end() || !isInt<8>(T.Coefficient))
      return nullptr;
    Found = Own;
    Slope = T.Coefficient;
  }
  return Found && !Found->KeepsEdges ? Found : nullptr;
}

/// Of L - R. What stands against the position is the far edge, as in `y + 1 < height`, unless it
/// is a small shift, as in `y - padding >= 0`.
std::optional<int> Interior::likelySign(const Expr *L, const Expr *R) const {
  Polynomial Gap = Polynomial::likely(L) - Polynomial::likely(R);
  int64_t Slope = 0, Value = constantOf(Gap, L->Ty);
  if (Gap.hasFactor([](const Expr *) { return true; })) {
    const Axis *Along = soleAxis(Gap, Slope);
    if (!Along || !isInt<32>(Value))
      return std::nullopt;
    auto IsLarge = [&](const Polynomial::Term &T) {
      return !T.Factors.empty() && none_of(T.Factors, [&](auto *E) { return Small.contains(E); });
    };
    Polynomial Bound = Polynomial::likely(R);
    if (R->Invariant &&
        any_of(Bound.terms(), [&](const auto &T) { return T.Coefficient > 0 && IsLarge(T); }))
      return -1;
    DenseSet<const Expr *> Edges;
    walkArguments(Along->Count, [&](const Expr *Argument) { Edges.insert(Argument); });
    for (const Polynomial::Term &T : Gap.terms())
      if ((T.Coefficient < 0) != (Slope < 0) && IsLarge(T) && Edges.contains(T.Factors[0]))
        return Slope < 0 ? 1 : -1;
    Value += Slope * (Along->Count->is(Op::Const) ? static_cast<int32_t>(Along->Count->Imm / 2)
                                                  : UsualMiddle);
  }
  return (Value > 0) - (Value < 0);
}

void Interior::assume(const Expr *L, Op Relation, const Expr *Bound) {
  if (!isOrdering(Relation) || !Bound->Invariant)
    return assume(B.binary(Relation, normalize(L), normalize(Bound)));
  auto [X, By] = sumOf(Polynomial::exact(normalize(L)), L->Ty);
  Range &Known =
      Ranges.try_emplace({X, static_cast<unsigned>(Relation), normalize(Bound)}, Range{By, By})
          .first->second;
  Known = {std::min(Known.Lowest, By), std::max(Known.Highest, By)};
}

const Expr *Interior::assumptions() const {
  // The tests are cheaper than branches between them.
  const Expr *All = B.constant(Type::U32, 1);
  auto Add = [&](const Expr *Test) { All = B.binary(Op::And, All, B.convert(Test, Type::U32)); };
  for_each(Tests, Add);
  for (const auto &[Key, Known] : Ranges) {
    auto [X, Code, Bound] = Key;
    const Expr *Low = B.wrapping(Op::Add, X, B.constant(X->Ty, Known.Lowest));
    const Expr *High = B.wrapping(Op::Add, X, B.constant(X->Ty, Known.Highest));
    if (Low != High)
      Add(B.binary(Op::Le, Low, High));
    if (auto Relation = static_cast<Op>(Code); Bound)
      Add(B.binary(Relation, isLess(Relation) ? High : Low, Bound));
  }
  return B.convert(All, Type::Bool);
}

const Expr *Interior::decide(const Expr *Comparison) {
  const Expr *L = Comparison->operand(0), *R = Comparison->operand(1);
  Op Relation = Comparison->Code;
  if (L->Invariant) {
    std::swap(L, R);
    Relation = swapped(Relation);
  }
  std::optional<int> Sign = likelySign(L, R);
  if (!Sign)
    return Comparison;
  const Expr *Outcome = B.binary(Relation, B.constant(Type::I32, *Sign), B.constant(Type::I32, 0));
  assume(L, Outcome->Imm ? Relation : inverted(Relation), R);
  return Outcome;
}

/// \p Dividend without the whole periods that keep it positive; null if it is no position.
const Expr *Interior::unwrap(const Expr *Dividend, const Expr *Period) {
  Type Ty = Dividend->Ty, Unsigned = wrappingType(Ty);
  Polynomial Whole = Polynomial::likely(Dividend), Length = Polynomial::likely(Period);
  int64_t Slope = 0, Periods = 0;
  const Axis *Along = soleAxis(Whole, Slope);
  if (!Along || std::abs(Slope) != 1 || Length.isZero() || !isPositional(Period) ||
      contains(Period, [&](const Expr *E) { return Small.contains(E); }))
    return nullptr;
  if (Period->is(Op::Const)) {
    int64_t Size = Period->signedValue(), Shift = constantOf(Whole, Ty);
    if (!Along->Count->is(Op::Const) || Period->Imm < Along->Count->Imm || !isInt<32>(Shift) ||
        !isUInt<31>(Size))
      return nullptr;
    Periods = (Shift + Size / 2) / Size;
  } else {
    for (const Polynomial::Term &T : Whole.terms())
      for (const Polynomial::Term &Part : Length.terms())
        if (!T.Factors.empty() && T.Factors == Part.Factors && Part.Coefficient > 0)
          Periods = T.Coefficient / Part.Coefficient;
  }
  // A level that counts down starts from one period, unless its start is another argument.
  auto IsFixed = [](const Polynomial::Term &T) {
    return !T.Factors.empty() && T.Factors[0]->Invariant;
  };
  Periods -= Slope < 0 && Periods > 0 && count_if(Whole.terms(), IsFixed) <= 1;
  if (Periods < 0 || Periods > MostPeriods)
    return nullptr;
  const Expr *Size = B.convert(Period, Unsigned);
  const Expr *Rest =
      B.binary(Op::Sub, B.convert(Dividend, Unsigned), B.binary(Op::Mul, Size, Periods));
  assume(B.binary(Op::Le, Size, LongestPeriod));
  assume(Rest, Op::Lt, Size);
  return B.convert(Rest, Ty);
}

const Expr *Interior::simplify(const Expr *E) {
  if (E->Invariant || E->Operands.size() != 2 || !isArithmeticInteger(E->operand(0)->Ty))
    return E;
  const Expr *L = E->operand(0), *R = E->operand(1);
  if (E->calls(Intrinsic::Min) || E->calls(Intrinsic::Max)) {
    const Expr *Test = simplify(B.binary(E->calls(Intrinsic::Min) ? Op::Lt : Op::Gt, L, R));
    return B.select(Test, L, R);
  }
  if (!isPositional(L) || !isPositional(R))
    return E;
  if (isComparison(E->Code))
    return decide(E);
  if ((!E->is(Op::Rem) && !E->is(Op::And)) || !R->Invariant)
    return E;
  const Expr *Period = E->is(Op::Rem) ? R : B.wrapping(Op::Add, R, B.constant(R->Ty, 1));
  const Expr *Rest = unwrap(L, Period);
  if (Rest && E->is(Op::And))
    assume(B.binary(Op::Eq, B.binary(Op::And, Period, R), uint64_t{0}));
  return Rest ? Rest : E;
}

std::optional<uint64_t> Interior::boundOf(const Expr *Count) {
  auto Constant = [&](Interior &Using, const Expr *E) {
    Displaced Parts = Using.split(E, /*IsGuarded=*/false);
    return Parts.Base->isConst(0) ? std::optional<uint64_t>(Parts.By) : std::nullopt;
  };
  if (Count->Invariant || !isPositional(Count))
    return Count->is(Op::Const) ? std::optional(Count->Imm) : std::nullopt;
  Interior Trial = *this;
  for (Axis &A : Trial.Axes)
    A.KeepsEdges = false;
  std::optional<uint64_t> Likely =
      Constant(Trial, B.rewrite(Count, [&](const Expr *E) { return Trial.simplify(E); }));
  if (Likely)
    assume(B.binary(Op::Le, normalize(Count), *Likely));
  return Likely;
}

/// The integer or pointer \p E as a U64, with conversions as far inside as they can go.
const Expr *Interior::widen(const Expr *E, bool IsGuarded) {
  auto Operand = [&](unsigned I) { return widen(E->operand(I), IsGuarded); };
  bool IsLong = sizeOf(E->Ty) == 8;
  // Signed arithmetic does not overflow where the program evaluates it.
  if ((E->is(Op::Add) || E->is(Op::Sub) || E->is(Op::Mul)) && (IsLong || isSigned(E->Ty))) {
    const Expr *First = Operand(0);
    return B.binary(E->Code, First, Operand(1));
  }
  if (E->is(Op::Convert) && IsLong && !isFloat(E->operand(0)->Ty))
    return Operand(0);
  E = normalize(E);
  if (IsLong || !isArithmeticInteger(E->Ty) || E->is(Op::Const) || !isPositional(E))
    return B.convert(E, Type::U64);
  auto [X, By] = sumOf(Polynomial::exact(E), E->Ty);
  // A position is below 2^31.
  if (X->Ty == Type::U32 && X->is(Op::Read) && !X->Invariant && By >= 0 && By < 1 << 30)
    return B.binary(Op::Add, B.convert(X, Type::U64), By);
  if (IsGuarded && !isSigned(E->Ty))
    return B.convert(E, Type::U64);
  // An unsigned X may be negative, as -y is in 99 - y.
  if (By == 0 || (!isSigned(E->Ty) && any_of(Polynomial::exact(X).terms().take_front(),
                                             [](auto &T) { return T.Coefficient < 0; })))
    return B.convert(E, Type::U64);
  Range &Known = Ranges.try_emplace({X, 0, nullptr}, Range{0, 0}).first->second;
  Known = {std::min(Known.Lowest, By), std::max(Known.Highest, By)};
  return B.binary(Op::Add, B.convert(X, Type::U64), By);
}

Displaced Interior::split(const Expr *Offset, bool IsGuarded) {
  Polynomial Whole = Polynomial::exact(widen(Offset, IsGuarded));
  uint64_t Bits = 8;
  for (const Polynomial::Term &T : Whole.terms())
    Bits |= T.Factors.empty() ? 0 : T.Coefficient;
  return sumOf(Whole, Type::I64, 1U << std::countr_zero(Bits));
}

} // namespace parloop::gpu
