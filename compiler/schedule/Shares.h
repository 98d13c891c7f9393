// A thread's share of a reduction, on any device: how it starts, and how shares become the result.
#ifndef PARLOOP_COMPILER_SCHEDULE_SHARES_H
#define PARLOOP_COMPILER_SCHEDULE_SHARES_H

#include "compiler/ir/Kernel.h"

namespace parloop {

/// Gives the state of \p R the values of a share that has no iteration yet.
void startShare(Builder &B, const Reduction &R, Stmts &Out);

/// Adds another share of the Fold \p R to this one. \p Other gives each variable of its state.
void foldShare(Builder &B, const Reduction &R, llvm::function_ref<const Expr *(Var *)> Other,
               Stmts &Out);

/// Once all shares are in one, leaves in R.Variables their plain values after the loop.
void includeInitial(Builder &B, const Reduction &R, Stmts &Out);

} // namespace parloop

#endif
