// Congruent forms for the integer operations.
#include "runtime/check/Interpreter.h"

#include <bit>

namespace parloop::runtime::check {

using abi::Op;
using abi::Type;

Affine Interpreter::evaluate(const abi::Node &N) {
  switch (N.Code) {
  case Op::Const:
    return valueOf(N.Imm, N.Ty);
  case Op::Add:
  case Op::Sub: {
    Affine A = congruent(N.A);
    return sum(A, congruent(N.B), N.Code == Op::Add ? 1 : -1, N.Ty);
  }
  case Op::Mul:
    return product(N);
  case Op::Div:
  case Op::Rem:
    return divide(N);
  case Op::Shl:
  case Op::Shr:
    return shift(N);
  case Op::And:
  case Op::Or:
  case Op::Xor:
    return bitwise(N);
  case Op::Convert:
    if (widthOf(N.Ty) > widthOf(typeOf(N.A)))
      return exact(N.A);
    return congruent(N.A).timesModulo(1, widthOf(N.Ty));
  case Op::Select:
    return select(N);
  default:
    return anyValue(N.Ty);
  }
}

/// `A + Factor * B`.
Affine Interpreter::sum(const Affine &A, const Affine &B, Int Factor, Type T) {
  if (auto Sum = A.plusModulo(B, Factor, widthOf(T)))
    return *Sum;
  Range Box = Known.boxRange(A) + Known.boxRange(B) * Factor;
  return Box.finite() ? approximate(Box, {&A, &B}) : anyValue(T, {&A, &B});
}

static Range productRange(Range A, Range B) { return (A * B.Lo).hull(A * B.Hi); }

Affine Interpreter::product(const abi::Node &N) {
  Affine A = congruent(N.A), B = congruent(N.B);
  if (Range Box = Known.boxRange(B); Box.single())
    return A.timesModulo(Box.Lo, widthOf(N.Ty));
  if (Range Box = Known.boxRange(A); Box.single())
    return B.timesModulo(Box.Lo, widthOf(N.Ty));

  A = exact(N.A);
  B = exact(N.B);
  Range Box = productRange(Known.range(A), Known.range(B));
  return Box.finite() ? approximate(Box, {&A, &B}) : anyValue(N.Ty, {&A, &B});
}

Affine Interpreter::shift(const abi::Node &N) {
  Affine Amount = exact(N.B);
  Range Amounts = Known.range(Amount);
  if (!Range{0, widthOf(N.Ty) - 1}.contains(Amounts))
    return anyValue(N.Ty);
  Range Scales = {powerOfTwo(Amounts.Lo), powerOfTwo(Amounts.Hi)};
  if (N.Code == Op::Shl && Scales.single())
    return congruent(N.A).timesModulo(Scales.Lo, widthOf(N.Ty));

  Affine A = exact(N.A);
  if (N.Code == Op::Shr && Scales.single())
    if (auto Parts = flooredDivision(A, Scales.Lo))
      return Parts->Quotient;
  Range Span = Known.range(A).intersect(rangeOf(N.Ty));
  auto Shifted = [&](Int By) { return Range{Span.Lo >> By, Span.Hi >> By}; };
  Range Box = N.Code == Op::Shl ? productRange(Span, Scales)
                                : Shifted(Amounts.Lo).hull(Shifted(Amounts.Hi));
  return Box.finite() && !Span.empty() ? approximate(Box, {&A, &Amount}) : anyValue(N.Ty, {&A});
}

/// A form for `Left & Right`, if Right is a mask with one run of ones or has only bits below those
/// of Left.
std::optional<Affine> Interpreter::commonBits(NodeId Left, NodeId Right) {
  unsigned Width = widthOf(typeOf(Left));
  Affine A = congruent(Left), B = congruent(Right);
  std::uint64_t Multiple = A.commonFactor() | static_cast<std::uint64_t>(A.Constant);
  unsigned Zeros = std::min<unsigned>(std::countr_zero(Multiple), Width);
  if (Range{0, powerOfTwo(Zeros) - 1}.contains(Known.boxRange(B)))
    return Affine(0);
  if (!B.isConstant())
    return std::nullopt;

  std::uint64_t Mask = zeroExtend(static_cast<std::uint64_t>(B.Constant), Width);
  if (Mask == 0)
    return Affine(0);
  unsigned Low = std::countr_zero(Mask), High = std::bit_width(Mask);
  if (static_cast<unsigned>(std::popcount(Mask)) != High - Low)
    return std::nullopt;
  // Low bits are the same in every congruent form, so a wrap does no harm.
  if (High < Width) {
    auto Parts = flooredDivision(A, powerOfTwo(High));
    if (!Parts)
      return std::nullopt;
    A = Parts->Remainder;
  }
  // As a multiple of the quotient, the result shows that its own low bits are clear.
  auto Parts = flooredDivision(A, powerOfTwo(Low));
  return Parts ? std::optional(Parts->Quotient.timesModulo(powerOfTwo(Low), Width)) : std::nullopt;
}

Affine Interpreter::bitwise(const abi::Node &N) {
  auto Common = commonBits(N.A, N.B);
  if (!Common)
    Common = commonBits(N.B, N.A);
  if (Common && N.Code == Op::And)
    return *Common;
  // a + b counts the common bits twice; `a | b` has them once and `a ^ b` not at all.
  if (Common)
    return sum(sum(congruent(N.A), congruent(N.B), 1, N.Ty), *Common, N.Code == Op::Or ? -1 : -2,
               N.Ty);

  Affine A = exact(N.A), B = exact(N.B);
  Range SpanA = Known.range(A), SpanB = Known.range(B), Span = SpanA.hull(SpanB);
  if (!rangeOf(N.Ty).contains(Span))
    return anyValue(N.Ty, {&A, &B});
  if (N.Code == Op::And && (SpanA.Lo >= 0 || SpanB.Lo >= 0))
    return approximate(
        {0, std::min(SpanA.Lo >= 0 ? SpanA.Hi : Infinity, SpanB.Lo >= 0 ? SpanB.Hi : Infinity)},
        {&A, &B});
  Int Top = powerOfTwo(std::bit_width(static_cast<std::uint64_t>(std::max(Span.Hi, ~Span.Lo))));
  if (Span.Lo < 0)
    return approximate({-Top, Top - 1}, {&A, &B});
  Int Lowest = N.Code == Op::Or ? std::max(SpanA.Lo, SpanB.Lo) : 0;
  return approximate({Lowest, std::min(Top - 1, SpanA.Hi + SpanB.Hi)}, {&A, &B});
}

} // namespace parloop::runtime::check
