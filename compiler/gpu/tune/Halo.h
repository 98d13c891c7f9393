#ifndef PARLOOP_COMPILER_GPU_TUNE_HALO_H
#define PARLOOP_COMPILER_GPU_TUNE_HALO_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// For wide windows over the last two levels. A group copies its tile of the input, with the halo
/// around it, into its own memory. Clamps and the like are applied there, once for each element.
///
/// Requires: \p N has no Active, no Effect and at least two levels, and its order is free.
std::optional<Variant> stageHalos(const LoopIR &IR, const Nest &N);

} // namespace parloop::gpu

#endif
