// The spellings of a reduction, in a body that is not lowered.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_UPDATES_H
#define PARLOOP_COMPILER_FRONTEND_HOST_UPDATES_H

#include "compiler/frontend/host/Places.h"

namespace parloop::host {

/// A statement that folds a value into its target.
struct Update {
  enum Kind : uint8_t { Sum, Product, BitAnd, BitOr, BitXor, All, Any, Extreme };
  /// What an Extreme does with a NaN.
  enum class NaN : uint8_t {
    NeverEnters, ///< `if (x > m) m = x`
    Resets,      ///< `m = m > x ? m : x`, which takes a NaN, and then whatever comes next.
    IsReplaced,  ///< `fmax`
  };

  bool isLike(const Update &Other) const {
    return Is == Other.Is && Beats == Other.Beats && OnNaN == Other.OnNaN;
  }

  Kind Is = Sum;
  /// Extreme: the target is replaced if `candidate Beats target`.
  clang::BinaryOperatorKind Beats = clang::BO_LT;
  NaN OnNaN = NaN::NeverEnters;
  /// Extreme: a candidate may be stored as an integer that has another place in the order.
  bool MayWrap = false;
  /// The assignment, and all that names its target in the statement.
  const Expr *Store = nullptr;
  llvm::SmallVector<const Expr *, 2> Mentions = {};
  /// Extreme: what else is assigned along with it.
  llvm::SmallVector<const Expr *, 1> Companions = {};
};

/// \p S is a statement, or an expression whose value is discarded.
std::optional<Update> matchUpdate(const Stmt *S, const clang::ASTContext &Ctx);

/// \p E without parentheses, conversions, copies and temporaries.
const Expr *bare(const Expr *E);
/// The type of the parts of a complex number of C or C++; null for any other type.
QualType complexPartOf(QualType T);

} // namespace parloop::host

#endif
