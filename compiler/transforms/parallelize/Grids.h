#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_GRIDS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_GRIDS_H

#include "compiler/analysis/Trace.h"

namespace parloop {

/// A loop over the components of a point or a pixel is better unrolled than given threads.
inline constexpr uint64_t MaxUnrolledCount = 4;

/// \p Loop as a For of \p Count iterations, each of which works out \p Inductions from its index.
Stmt toFor(Builder &B, Stmt Loop, const llvm::MapVector<Var *, Induction> &Inductions,
           const Expr *Count, ForKind Runs);

/// \p E, which is made of a trace's symbols, in the iteration \p Number of \p Loop.
const Expr *inIteration(Builder &B, const LoopSummary &Loop, const Expr *E, const Expr *Number);

/// Appends assignments that keep the value of each induction, to start from in a For.
llvm::MapVector<Var *, Induction> saveStarts(Builder &B, const LoopSummary &Summary, Stmts &Out);

} // namespace parloop

#endif
