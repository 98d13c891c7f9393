// Guesses which order of loops goes through memory in the shortest steps.
#ifndef PARLOOP_COMPILER_GPU_TUNE_ORDER_H
#define PARLOOP_COMPILER_GPU_TUNE_ORDER_H

#include "compiler/transforms/nest/Survey.h"

namespace parloop::gpu {

/// Sorts \p Levels, from whose indices the offsets in \p Found follow, so that the last has
/// adjacent elements, and the first the longest steps. Unless it is \p Thorough, it leaves them
/// alone if the last has some adjacent elements already.
void sortByStrides(Builder &B, const Survey &Found, llvm::MutableArrayRef<Nest::Level> Levels,
                   bool Thorough);

} // namespace parloop::gpu

#endif
