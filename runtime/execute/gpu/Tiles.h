// Lays out a kernel whose groups take tiles, and guesses how well it would do.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_TILES_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_TILES_H

#include "runtime/execute/gpu/Grid.h"

namespace parloop::runtime {

/// Both take the iterations of each extent of \p Rule.
Grid chooseTileGrid(const abi::GridRule &Rule, std::span<const std::uint64_t> Counts,
                    const DeviceInfo &Info);
/// How many times as fast it would be as the plain kernel on a full device. The launch takes the
/// quickest of a loop's tilings, unless that is below 1. \p Length is that of the inner loop, or 0.
double speedupOfTiles(const abi::GridRule &Rule, std::span<const std::uint64_t> Counts,
                      std::uint64_t Length, const DeviceInfo &Info);

} // namespace parloop::runtime

#endif
