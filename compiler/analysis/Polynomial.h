#ifndef PARLOOP_COMPILER_ANALYSIS_POLYNOMIAL_H
#define PARLOOP_COMPILER_ANALYSIS_POLYNOMIAL_H

#include "compiler/ir/Builder.h"

#include <optional>

namespace parloop {

/// An integer or a pointer as a sum of products of whatever cannot be taken apart.
class Polynomial {
public:
  struct Term {
    llvm::SmallVector<const Expr *, 2> Factors;
    int64_t Coefficient = 0;
  };

  /// Equal to \p E modulo 2 to the power of its width.
  static Polynomial exact(const Expr *E) { return from(E, sizeOf(E->Ty), false); }
  /// Equal to \p E if nothing wraps, with symbols replaced by their definitions. Only for choices
  /// that are safe either way.
  static Polynomial likely(const Expr *E) { return from(E, 8, true); }

  llvm::ArrayRef<Term> terms() const { return Terms; }
  bool isZero() const { return Terms.empty(); }
  bool hasFactor(llvm::function_ref<bool(const Expr *)> Matches) const;
  /// The terms that have \p Factor, each without it once.
  Polynomial coefficientOf(const Expr *Factor) const;
  /// Its value, if it has no factors.
  std::optional<int64_t> asInteger() const { return dividedBy(constant(1)); }
  /// The integer by which \p Divisor must be multiplied to give this.
  std::optional<int64_t> dividedBy(const Polynomial &Divisor) const;
  /// Likewise for any polynomial, though it may miss one.
  std::optional<Polynomial> quotient(const Polynomial &Divisor) const;
  Polynomial operator-(const Polynomial &Other) const { return plus(Other, -1); }
  /// Computes it with wrapping arithmetic.
  const Expr *toExpr(Builder &B, Type Ty) const;

private:
  static Polynomial from(const Expr *E, unsigned Bytes, bool Likely);
  static std::optional<Polynomial> takeApart(const Expr *E, unsigned Bytes, bool Likely);
  static Polynomial constant(int64_t Value);
  void add(llvm::ArrayRef<const Expr *> Factors, uint64_t Coefficient);
  Polynomial plus(const Polynomial &Other, int64_t Scale) const;
  Polynomial times(const Polynomial &Other) const;

  /// In order of appearance, so that the output does not depend on addresses.
  llvm::SmallVector<Term, 2> Terms;
};

} // namespace parloop

#endif
