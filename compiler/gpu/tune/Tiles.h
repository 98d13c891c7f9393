#ifndef PARLOOP_COMPILER_GPU_TUNE_TILES_H
#define PARLOOP_COMPILER_GPU_TUNE_TILES_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// Gives each group a tile of a nest around inner loops, such as a matrix product or a convolution.
/// The group fetches what a row or a column needs once. There is a variant for each size of tile.
///
/// Ensures: the inner loops keep their order, so all the variants give the same bits. Only without
///          \p KeepsFloatOrder may a plain sum of products go to a GPU's matrix units.
std::vector<Variant> tileContraction(const LoopIR &IR, const Nest &N, bool KeepsFloatOrder,
                                     bool OnlySmallest);

} // namespace parloop::gpu

#endif
