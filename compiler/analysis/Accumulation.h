// Recognises expressions that fold something into an accumulator.
#ifndef PARLOOP_COMPILER_ANALYSIS_ACCUMULATION_H
#define PARLOOP_COMPILER_ANALYSIS_ACCUMULATION_H

#include "compiler/ir/Stmt.h"

#include <optional>

namespace parloop {

/// A new value that is the old one combined with Operand.
struct Accumulation {
  Combiner Combine;
  /// It has the accumulator's type, except that a float may gain a double.
  const Expr *Operand;
};

/// Takes \p Value apart if it uses \p Old, a variable or a load, in one commutative way:
///
///   s + x, s - x, fma(x, y, s), (char)(s + x), c ? s + x : s, fmin(s, x)
std::optional<Accumulation> matchAccumulation(Builder &B, const Expr *Value, const Expr *Old);

/// `if (... && Candidate Beats Key && ...)`.
struct Contest {
  const Expr *Candidate;
  Op Beats;
  /// The test is a negation, so a NaN on either side passes it.
  bool TakesNaN;
  const Expr *Test;
};

/// Succeeds if just one test in \p Condition uses \p Key, and it orders that against something
/// else.
std::optional<Contest> matchContest(Builder &B, const Expr *Condition, const Expr *Key);

/// Spells `Old = c ? x : Old` as the condition and the x of `if (c) Old = x`, if c orders \p Old.
std::optional<std::pair<const Expr *, const Expr *>> matchReplacement(Builder &B, const Expr *Value,
                                                                      const Expr *Old);

/// The value that leaves any other as it is. For Add, Mul, And, Or and Xor.
const Expr *identityOf(Builder &B, Combiner Combine, Type Ty);
const Expr *combine(Builder &B, Combiner Combine, const Expr *L, const Expr *R);
/// Whether \p E has a part that is the same as \p Part.
bool uses(const Expr *E, const Expr *Part);

} // namespace parloop

#endif
