// In another order, a part of a sum or a product may overflow where the original never does, as
// when one thread gets the positive terms of 1e308 - 1e308 + 1e308 - ...
#ifndef PARLOOP_COMPILER_TRANSFORMS_OVERFLOW_H
#define PARLOOP_COMPILER_TRANSFORMS_OVERFLOW_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Gives each sum or product of floats into a cell its Scale, so that no order makes it overflow.
void scaleReductions(LoopIR &IR);

/// \p Scaled, the scaled-down copy of a sum, with \p Term added.
const Expr *addScaled(Builder &B, const Expr *Scaled, const Expr *Term);
/// \p Sum, or if that is not finite, what its copy \p Scaled says.
const Expr *recoverSum(Builder &B, const Expr *Sum, const Expr *Scaled);

/// Whether \p Term is finite, but so large that some number of its like could overflow a \p Sum.
const Expr *isHugeTerm(Builder &B, const Expr *Term, Type Sum);
/// \p Term as it is added to the scaled-down copy of a \p Sum.
const Expr *scaleDown(Builder &B, const Expr *Term, Type Sum);
/// \p Sum with the further terms whose scaled-down sum is \p Scaled.
const Expr *includeScaled(Builder &B, const Expr *Sum, const Expr *Scaled);

/// Does \p Update to the partial result \p Share instead, unless that might overflow.
Stmt addToShare(const LoopIR &IR, Stmt Update, Var *Share);

/// Multiplies the product \p R by \p Factor. What its variable cannot hold goes to its Scale.
void multiplyScaled(Builder &B, const Reduction &R, const Expr *Factor, Stmts &Out);
/// Likewise for a complex product.
void multiplyComplex(Builder &B, const Reduction &R, const Expr *Real, const Expr *Imaginary,
                     Stmts &Out);
/// The value of the variable \p Part of the product \p R, with its Scale.
const Expr *recoverProduct(Builder &B, const Reduction &R, Var *Part);

struct SumGuard {
  Stmts Before, After;
  /// Further sums that the loop now has.
  llvm::SmallVector<Var *> Scaled;
};

/// What goes around an inner loop whose plain \p Sums, variables or elements, are to be reordered.
/// If one comes out other than finite, the loop runs again in order. One that cannot run twice
/// gets a scaled copy of each sum instead.
SumGuard guardSums(const LoopIR &IR, Stmt &Loop, llvm::ArrayRef<const Expr *> Sums);

} // namespace parloop

#endif
