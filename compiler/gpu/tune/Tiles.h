#ifndef PARLOOP_COMPILER_GPU_TUNE_TILES_H
#define PARLOOP_COMPILER_GPU_TUNE_TILES_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// Gives each group a tile of a nest around an inner loop, such as a matrix product. The group
/// fetches what a row or a column needs once, and the inner loop keeps its order.
std::vector<Variant> tileContraction(const LoopIR &IR, const Nest &N);

} // namespace parloop::gpu

#endif
