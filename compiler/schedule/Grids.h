#ifndef PARLOOP_COMPILER_SCHEDULE_GRIDS_H
#define PARLOOP_COMPILER_SCHEDULE_GRIDS_H

#include "compiler/analysis/Trace.h"

namespace parloop {

/// \p Loop as a Grid of \p Count iterations, each of which works out \p Inductions from its index.
Stmt toGrid(Builder &B, Stmt Loop, const llvm::MapVector<Var *, Induction> &Inductions,
            const Expr *Count);

/// Appends assignments that keep the value of each induction, to start from in a Grid.
llvm::MapVector<Var *, Induction> saveStarts(Builder &B, const LoopSummary &Summary, Stmts &Out);

} // namespace parloop

#endif
