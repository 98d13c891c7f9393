// Division by a constant d, as variables q and r with `dividend = d * q + r`.
#include "runtime/check/Interpreter.h"

namespace parloop::runtime::check {

/// Keeps the search for an earlier division from being quadratic in the size of the trace.
static constexpr std::size_t RememberedDivisions = 64;

/// A table with this many entries is worth copying whole, whatever the indices turn out to be.
static constexpr Int SmallTable = powerOfTwo(16);

Affine Interpreter::divide(const abi::Node &N) {
  bool WantsQuotient = N.Code == abi::Op::Div;
  Affine A = exact(N.A), B = exact(N.B);
  Range Divisors = Known.range(B);
  if (Divisors.contains(0) || !Divisors.finite())
    return anyValue(N.Ty);
  int Sign = Divisors.Lo < 0 ? -1 : 1;
  Divisors = Divisors * Sign;
  if (Divisors.single())
    if (auto Parts = truncatedDivision(A, Divisors.Lo))
      return WantsQuotient ? Parts->Quotient.timesModulo(Sign, widthOf(N.Ty)) : Parts->Remainder;

  Range Span = Known.range(A);
  if (!Span.finite())
    return anyValue(N.Ty);
  if (!WantsQuotient)
    return approximate(Span.hull(Range::only(0)).intersect({1 - Divisors.Hi, Divisors.Hi - 1}),
                       {&A, &B});
  auto Divided = [&](Int By) { return Range{Span.Lo / By, Span.Hi / By}; };
  return approximate(Divided(Divisors.Lo).hull(Divided(Divisors.Hi)) * Sign, {&A, &B});
}

std::span<const Interpreter::DivisionVariables> Interpreter::recentDivisions() const {
  return std::span(Divisions).last(std::min(Divisions.size(), RememberedDivisions));
}

std::optional<Interpreter::Division> Interpreter::truncatedDivision(const Affine &Dividend,
                                                                    Int Divisor) {
  Range Span = Known.boxRange(Dividend);
  if (Span.Lo < 0)
    Span = Known.range(Dividend);
  Affine Rest = Dividend.split(Divisor).second;
  if (Span.Lo >= 0 || (Rest.isConstant() && Rest.Constant == 0))
    return flooredDivision(Dividend, Divisor);

  if (Span.Hi <= 0) {
    auto Negated = Affine().minus(Dividend);
    auto Parts = Negated ? flooredDivision(*Negated, Divisor) : std::nullopt;
    if (!Parts)
      return std::nullopt;
    auto Quotient = Affine().minus(Parts->Quotient), Remainder = Affine().minus(Parts->Remainder);
    return Quotient && Remainder ? std::optional(Division{*Quotient, *Remainder}) : std::nullopt;
  }
  return nameDivision(Dividend, Span, Divisor, /*Floored=*/false);
}

std::optional<Interpreter::Division> Interpreter::flooredDivision(const Affine &Dividend,
                                                                  Int Divisor) {
  auto [Whole, Rest] = Dividend.split(Divisor);
  auto Parts = nameDivision(Rest, Known.range(Rest), Divisor, /*Floored=*/true);
  auto Quotient = Parts ? Whole.plus(Parts->Quotient) : std::nullopt;
  return Quotient ? std::optional(Division{*Quotient, Parts->Remainder}) : std::nullopt;
}

/// Builds on a floored division of the same dividend, where one divisor divides the other. The
/// coordinates in `at % w`, `at / w % h` and `at / (w * h)` then add up to `at` again.
std::optional<Interpreter::Division> Interpreter::extendDivision(DivisionVariables Earlier,
                                                                 Int Divisor) {
  Affine Quotient = Affine::variable(Earlier.Quotient);
  Affine Remainder = Affine::variable(Earlier.Remainder);
  if (Divisor > Earlier.Divisor) {
    auto Parts = flooredDivision(Quotient, Divisor / Earlier.Divisor);
    auto Sum = Parts ? Remainder.plus(Parts->Remainder, Earlier.Divisor) : std::nullopt;
    return Sum ? std::optional(Division{Parts->Quotient, *Sum}) : std::nullopt;
  }
  auto Parts = flooredDivision(Remainder, Divisor);
  auto Sum = Parts ? Parts->Quotient.plus(Quotient, Earlier.Divisor / Divisor) : std::nullopt;
  return Sum ? std::optional(Division{*Sum, Parts->Remainder}) : std::nullopt;
}

/// \p Span covers the dividend. Unless Floored, it has both signs, and so has the remainder.
std::optional<Interpreter::Division> Interpreter::nameDivision(const Affine &Dividend, Range Span,
                                                               Int Divisor, bool Floored) {
  if (!Span.finite())
    return std::nullopt;
  Range Quotients = {Floored ? floorDiv(Span.Lo, Divisor) : ceilDiv(Span.Lo, Divisor),
                     floorDiv(Span.Hi, Divisor)};
  if (Quotients.single()) {
    Affine Remainder = Dividend;
    Remainder.Constant -= Quotients.Lo * Divisor;
    return Division{Quotients.Lo, Remainder};
  }

  const DivisionVariables *Related = nullptr;
  for (const DivisionVariables &Earlier : recentDivisions()) {
    if (Earlier.Floored != Floored || Earlier.Dividend.Constant != Dividend.Constant ||
        !Earlier.Dividend.hasSameTerms(Dividend))
      continue;
    if (Earlier.Divisor == Divisor)
      return Division{Affine::variable(Earlier.Quotient), Affine::variable(Earlier.Remainder)};
    if (!Related && Floored && (Divisor % Earlier.Divisor == 0 || Earlier.Divisor % Divisor == 0))
      Related = &Earlier;
  }
  if (Related)
    return extendDivision(*Related, Divisor);

  Range Remainders = {0, Divisor - 1};
  VarId Q = derive(Quotients, {&Dividend});
  VarId R =
      derive(Floored ? Remainders : Span.intersect(Remainders.hull(-Remainders)), {&Dividend});
  auto Balance = Dividend.plus(Affine::variable(Q), -Divisor);
  if (Balance)
    Balance = Balance->minus(Affine::variable(R));
  Known.define(Balance, Range::only(0));

  Variable &Quotient = Known[Q], &Remainder = Known[R];
  Quotient.FactCount = Remainder.FactCount;
  Remainder.Quotient = Balance ? Q : NoVar;
  // The equation does not say that the remainder has the sign of the dividend.
  Quotient.Opaque = Remainder.Opaque = Quotient.Opaque || !Floored || !Balance;
  for (std::int64_t &Slope : Quotient.Slope)
    Slope = static_cast<std::int64_t>(Slope / Divisor);
  // Scaling a useless range down does not make it informative, whereas taking a remainder does.
  if (isFinite(Remainder.UselessAt))
    Remainder.UselessAt = TooManyValues;
  if (Span.count() >= Quotient.UselessAt)
    Quotient.UselessAt = std::clamp(Quotients.count() / 4, SmallTable + 1, TooManyValues);

  Divisions.push_back({Dividend, Divisor, Floored, Q, R});
  return Division{Affine::variable(Q), Affine::variable(R)};
}

/// Replaces each multiple of `d * q + r` in a form by that multiple of the dividend.
Affine Interpreter::recombine(Affine Form) const {
  // A dividend has only earlier variables, so each replacement is progress.
  for (unsigned I = Form.size(); I-- > 0;) {
    Term T = Form.begin()[I];
    const Variable &Remainder = Known[T.Var];
    if (Remainder.Quotient == NoVar)
      continue;
    auto Whole = Form.plus(Known.fact(Remainder.FirstFact).Form, T.Coefficient);
    if (Whole && Whole->coefficient(Remainder.Quotient) == 0) {
      Form = *Whole;
      I = Form.size();
    }
  }
  return Form;
}

} // namespace parloop::runtime::check
