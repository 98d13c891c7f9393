#ifndef PARLOOP_RUNTIME_CHECK_AFFINE_H
#define PARLOOP_RUNTIME_CHECK_AFFINE_H

#include "runtime/check/Range.h"

#include <array>
#include <optional>

namespace parloop::runtime::check {

using VarId = std::uint32_t;
inline constexpr VarId NoVar = UINT32_MAX;

struct Term {
  VarId Var;
  std::int64_t Coefficient;

  bool operator==(const Term &) const = default;
};

/// `Constant + sum(Coefficient * Var)`. Terms ascend by variable and none is zero. An operation
/// gives nothing if its result has too many terms or too large a number.
class Affine {
public:
  static constexpr unsigned MaxTerms = 10;

  Affine(Int Constant = 0) : Constant(Constant) {}
  static Affine variable(VarId Var) {
    Affine Form;
    Form.Terms[Form.Size++] = {Var, 1};
    return Form;
  }

  const Term *begin() const { return Terms.data(); }
  const Term *end() const { return Terms.data() + Size; }
  unsigned size() const { return Size; }
  bool isConstant() const { return Size == 0; }
  std::int64_t coefficient(VarId Var) const;
  bool hasSameTerms(const Affine &Other) const { return std::ranges::equal(*this, Other); }
  /// The greatest common divisor of the coefficients; 0 if there are none.
  std::uint64_t commonFactor() const;

  /// `*this + Factor * Other`.
  std::optional<Affine> plus(const Affine &Other, Int Factor = 1) const;
  std::optional<Affine> minus(const Affine &Other) const { return plus(Other, -1); }
  /// The same modulo 2^Width, with each number reduced to the one nearest zero.
  std::optional<Affine> plusModulo(const Affine &Other, Int Factor, unsigned Width) const;
  Affine timesModulo(Int Factor, unsigned Width) const {
    return *Affine().plusModulo(*this, Factor, Width);
  }

  /// Writes this as `Divisor * first + second`. No coefficient of the second is a multiple of the
  /// divisor, which is positive, and its constant is a remainder.
  std::pair<Affine, Affine> split(Int Divisor) const;

  Int Constant;

private:
  std::optional<Affine> merge(const Affine &Other, auto Combine) const;

  unsigned Size = 0;
  std::array<Term, MaxTerms> Terms;
};

} // namespace parloop::runtime::check

#endif
