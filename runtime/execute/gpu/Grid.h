// Chooses how many threads run a kernel, and how they are grouped. No choice depends on addresses
// or timing, so a reduction gives the same bits on every run.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_GRID_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_GRID_H

#include "runtime/check/Check.h"
#include "runtime/device/Device.h"

namespace parloop::runtime {

inline std::uint64_t divideUp(std::uint64_t A, std::uint64_t B) { return A / B + (A % B != 0); }
std::uint64_t largestGroup(const DeviceInfo &Info, const Kernel &Code);

inline bool hasTeams(const abi::GridRule &Rule) {
  return Rule.Layout == abi::Layout::RowTeams || Rule.Layout == abi::Layout::ColumnTeams;
}

/// Whether it may, in which case its sums have an order of their own.
inline bool usesMatrixUnits(const abi::Plan &Plan, const abi::GridRule &Rule) {
  return Plan.UsesDouble && Rule.Layout == abi::Layout::Tiles;
}

/// Whether each group leaves a record for a later step to combine.
inline bool hasGroupRecords(const abi::Plan &Plan) {
  return std::ranges::any_of(Plan.Scratch, &abi::ScratchBuffer::BytesPerGroup);
}

/// For abi::Layout::Spread, given the \p Iterations of each extent of \p Rule. One that must keep
/// its order has 0.
Grid chooseSpreadGrid(const abi::Plan &Plan, const abi::GridRule &Rule,
                      std::span<const std::uint64_t> Iterations, const Findings &Found,
                      const DeviceInfo &Info, const Kernel &Code);
Grid chooseOneGroup(const DeviceInfo &Info, const Kernel &Code);
/// At most \p Limit groups, which get through the \p Wanted ones in the fewest rounds.
std::array<std::uint64_t, 3> limitGroups(const std::array<std::uint64_t, 3> &Wanted,
                                         std::uint64_t Limit);

/// How much of the device so many threads can keep busy, from 0 to 1.
double busyShare(const Grid &Threads, const DeviceInfo &Info);

/// "64x16 groups of 32x8".
std::string describeGrid(const Grid &Threads);

} // namespace parloop::runtime

#endif
