#ifndef PARLOOP_COMPILER_GPU_TUNE_GROUPBINS_H
#define PARLOOP_COMPILER_GPU_TUNE_GROUPBINS_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// Redirects scattered updates in \p N to the group's memory. Returns false if there is none.
bool keepBinsInGroup(const LoopIR &IR, Nest &N, Stmts &Before, Stmts &After, const Expr *&Applies);

} // namespace parloop::gpu

#endif
