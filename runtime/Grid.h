// Chooses how many threads run a kernel, and how they are grouped. No choice depends on addresses
// or timing, so a reduction gives the same bits on every run.
#ifndef PARLOOP_RUNTIME_GRID_H
#define PARLOOP_RUNTIME_GRID_H

#include "runtime/check/Check.h"
#include "runtime/device/Device.h"

namespace parloop::runtime {

Grid chooseMainGrid(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                    const Findings &Found, const DeviceInfo &Info, const Kernel &Code);
Grid chooseFinishGrid(const DeviceInfo &Info, const Kernel &Code);
Grid chooseInspectorGrid(std::uint64_t Iterations, const DeviceInfo &Info, const Kernel &Code);

/// "64x16 groups of 32x8".
std::string describeGrid(const Grid &Threads);

} // namespace parloop::runtime

#endif
