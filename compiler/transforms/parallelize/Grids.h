#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_GRIDS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_GRIDS_H

#include "compiler/analysis/Trace.h"

namespace parloop {

/// \p Loop as a For of \p Count iterations, each of which works out \p Inductions from its index.
Stmt toFor(Builder &B, Stmt Loop, const llvm::MapVector<Var *, Induction> &Inductions,
           const Expr *Count, ForKind Runs);

/// Appends assignments that keep the value of each induction, to start from in a For.
llvm::MapVector<Var *, Induction> saveStarts(Builder &B, const LoopSummary &Summary, Stmts &Out);

} // namespace parloop

#endif
