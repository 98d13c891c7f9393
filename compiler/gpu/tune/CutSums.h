#ifndef PARLOOP_COMPILER_GPU_TUNE_CUTSUMS_H
#define PARLOOP_COMPILER_GPU_TUNE_CUTSUMS_H

#include "compiler/transforms/nest/Normalize.h"

namespace parloop::gpu {

/// Cuts the plain sum of a contraction into pieces, for launches with too few results to fill a
/// device with tiles.
///
///   for i, j, piece:  s = 0; for k in piece: s += x[k][i] * x[k][j];  part[i][piece][j] = s
///   for i, j:         s = g[i][j]; for piece: s += part[i][piece][j]; g[i][j] = s
///
/// Requires: no access of \p N is checked.
/// Ensures:  the pieces follow from the counts alone. A sum that is not finite is done again in
/// order.
std::optional<Distribution> cutLongSum(const LoopIR &IR, const Nest &N);

} // namespace parloop::gpu

#endif
