#include "runtime/check/Affine.h"

#include <numeric>

namespace parloop::runtime::check {

std::int64_t Affine::coefficient(VarId Var) const {
  for (const Term &T : *this)
    if (T.Var == Var)
      return T.Coefficient;
  return 0;
}

std::uint64_t Affine::commonFactor() const {
  std::uint64_t Factor = 0;
  for (const Term &T : *this)
    Factor = std::gcd(Factor, static_cast<std::uint64_t>(magnitude(T.Coefficient)));
  return Factor;
}

std::optional<Affine> Affine::merge(const Affine &Other, auto Combine) const {
  Affine Sum(Combine(Constant, Other.Constant));
  if (!isFinite(Sum.Constant))
    return std::nullopt;
  const Term *A = begin(), *B = Other.begin();
  while (A != end() || B != Other.end()) {
    VarId VarA = A != end() ? A->Var : NoVar, VarB = B != Other.end() ? B->Var : NoVar;
    std::int64_t Left = VarA <= VarB ? (A++)->Coefficient : 0;
    std::int64_t Right = VarB <= VarA ? (B++)->Coefficient : 0;
    Int Coefficient = Combine(Left, Right);
    if (Coefficient == 0)
      continue;
    if (!fitsInt64(Coefficient) || Sum.Size == MaxTerms)
      return std::nullopt;
    Sum.Terms[Sum.Size++] = {std::min(VarA, VarB), static_cast<std::int64_t>(Coefficient)};
  }
  return Sum;
}

std::optional<Affine> Affine::plus(const Affine &Other, Int Factor) const {
  return merge(Other, [&](Int A, Int B) {
    Int Product = multiply(B, Factor);
    return isFinite(Product) ? A + Product : Infinity;
  });
}

std::optional<Affine> Affine::plusModulo(const Affine &Other, Int Factor, unsigned Width) const {
  auto Low = [](Int X) { return static_cast<std::uint64_t>(X); };
  return merge(Other,
               [&](Int A, Int B) { return signExtend(Low(A) + Low(B) * Low(Factor), Width); });
}

std::pair<Affine, Affine> Affine::split(Int Divisor) const {
  Affine Whole(floorDiv(Constant, Divisor)), Rest(Constant - Whole.Constant * Divisor);
  for (const Term &T : *this) {
    Int Quotient = floorDiv(T.Coefficient, Divisor);
    if (Quotient * Divisor == T.Coefficient)
      Whole.Terms[Whole.Size++] = {T.Var, static_cast<std::int64_t>(Quotient)};
    else
      Rest.Terms[Rest.Size++] = T;
  }
  return {Whole, Rest};
}

} // namespace parloop::runtime::check
