#ifndef PARLOOP_COMPILER_GPU_TUNE_SPREAD_H
#define PARLOOP_COMPILER_GPU_TUNE_SPREAD_H

#include "compiler/gpu/images/Forms.h"
#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// The variants in which each thread has its own iterations, the best first. If \p NeedsOne, the
/// last is there even if it does no more than give each thread one.
///
/// Requires: \p N has at most three levels, and no Active.
std::vector<Variant> spreadIterations(const LoopIR &IR, const Nest &N, const Architecture &Hardware,
                                      bool NeedsOne);

} // namespace parloop::gpu

#endif
