#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_RECORDS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_RECORDS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Adds the reductions whose variables change together, and respells their steps. They are known by
/// what some consecutive statements compute, so any spelling of these will do:
///
///   best = std::min(best, {distance, i})           a search with several keys
///   best = cost(p) < best.cost ? p : best          a search that moves a whole record
///   z *= w                                         a complex product
///
/// Returns whether it has found any.
bool findRecordReductions(LoopIR &IR);

/// Whether \p E could fault if it were evaluated where the original loop skips it.
bool mayFault(const Expr *E);

} // namespace parloop

#endif
