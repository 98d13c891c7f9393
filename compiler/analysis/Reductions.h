// Recognises reductions: for the marked loop, for atomic updates, and for inner loops.
#ifndef PARLOOP_COMPILER_ANALYSIS_REDUCTIONS_H
#define PARLOOP_COMPILER_ANALYSIS_REDUCTIONS_H

#include "compiler/ir/LoopIR.h"

#include <optional>

namespace parloop {

/// A new value that is the old one combined with Operand.
struct Accumulation {
  Combiner Combine;
  /// It has the accumulator's type, except that a float may have a double added to it.
  const Expr *Operand;
};

// Expressions. `Old` is the accumulator: the read of a variable, or a load.

/// Takes \p Value apart if it uses \p Old in one commutative way:
///
///   s + x, s - x, fma(x, y, s), (char)(s + x), c ? s + x : s, fmin(s, x)
std::optional<Accumulation> matchAccumulation(Builder &B, const Expr *Value, const Expr *Old);

/// Spells `Old = c ? x : Old` as the condition and the x of `if (c) Old = x`, if c orders \p Old.
std::optional<std::pair<const Expr *, const Expr *>> matchReplacement(Builder &B, const Expr *Value,
                                                                      const Expr *Old);

/// Whether \p E is 0 or 1, given that \p Flag is.
bool isTruthValue(const Expr *E, const Var *Flag);
/// Or, if \p Value keeps \p Flag true once it is true, however that is written. Likewise And.
std::optional<Combiner> matchFlag(Builder &B, const Expr *Value, Var *Flag);

// Statements.

/// The variable or the element that \p S assigns, as an expression; or null.
const Expr *valueSetBy(Builder &B, const Stmt &S);
/// Likewise, if it is a float.
const Expr *floatSetBy(Builder &B, const Stmt &S);

/// \p S, or its only statement if it is an If without an else.
const Stmt *unguarded(const Stmt *S);

/// Takes \p S apart if it is one step of a reduction into what `unguarded(S)` assigns:
///
///   s = s + x                and all else that matchAccumulation knows
///   if (x < s) s = x         Min for integers, Lower for floats
///   s = x < s ? x : s        likewise
std::optional<Accumulation> matchStep(Builder &B, const Stmt &S);

/// The test of a step in a search for a minimum or a maximum: `... && Candidate Beats Key && ...`.
struct KeyTest {
  const Expr *Candidate;
  Op Beats;
  /// The test is a negation, so a NaN on either side passes it.
  bool TakesNaN;
  const Expr *Test;
};

/// Succeeds if \p S is `if (x Beats Key) { Key = x; ... }`, with nothing inside but assignments
/// that do not depend on the record that they replace.
std::optional<KeyTest> matchSearchStep(Builder &B, const Stmt &S, Var *Key);

// Loops.

/// How \p List reduces into \p Old, if all its steps agree and it does nothing else with it. A
/// compensated sum reads it as well. So, for all that is known, does a load that may overlap it.
std::optional<Combiner> combinerOf(Builder &B, llvm::ArrayRef<Stmt> List, const Expr *Old);

/// Whether an inner loop or an update may combine its values in any order. A product of floats may
/// not, since a partial product can overflow or underflow where the running product never does.
bool mayReorder(const LoopIR &IR, Combiner Combine, Type Ty);

/// The steps of the plain sums and products of floats in all the loops of \p IR, which the
/// contract lets us reorder. An element counts only if the loop keeps to that one element.
llvm::DenseMap<const Stmt *, Combiner> findFloatReductionSteps(const LoopIR &IR);

// Building.

/// The value that leaves any other as it is. For a combiner that is an arithmetic operation.
const Expr *identityOf(Builder &B, Combiner Combine, Type Ty);
/// For those, Min and Max. Integers wrap.
const Expr *combine(Builder &B, Combiner Combine, const Expr *L, const Expr *R);

/// Like `same`, but a copy of a whole record spells the addresses of its members in a way of its
/// own.
bool isSameValue(const Expr *A, const Expr *B);

/// Whether two places of one memory may overlap, as members of one record do not.
bool mayOverlap(const Expr *First, const Expr *Second);

/// Whether \p E has a part that is the same as \p Part.
bool uses(const Expr *E, const Expr *Part);

} // namespace parloop

#endif
