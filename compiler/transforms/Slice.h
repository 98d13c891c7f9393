// Cuts a loop down to its addresses, for the GPU's inspector and the CPU's probes.
#ifndef PARLOOP_COMPILER_TRANSFORMS_SLICE_H
#define PARLOOP_COMPILER_TRANSFORMS_SLICE_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

struct Slice {
  /// One parallel For. It writes no program data, and its loads of such data are the index reads.
  Stmts Body;
  /// It may visit what the loop does not. It never visits less.
  bool VisitsMore = false;
  /// It repeats a sum of floats, so the loop itself must keep the order of that sum.
  bool FloatSumsFeedAddresses = false;
};

/// The loop with a Visit in place of each wanted access, and without whatever no Visit depends on.
///
/// Requires: accesses are numbered.
Slice sliceToVisits(const LoopIR &IR, bool KeepsExits,
                    llvm::function_ref<bool(const Expr *Place)> IsWanted = nullptr);

/// Visits the loads of program data that the slice \p Body really makes.
void walkIndexReads(llvm::ArrayRef<Stmt> Body, llvm::function_ref<void(const Expr *)> Visit);

} // namespace parloop

#endif
