#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_JOB_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_JOB_H

#include "runtime/check/Check.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/Team.h"

#include <optional>

namespace parloop::runtime::cpu {

/// A guess at the time of the original loop, in ticks, given the values of the setup.
std::uint64_t estimateTicks(const abi::NativePlan &Plan, const std::uint64_t *Values);
/// Likewise at its number of accesses.
std::uint64_t estimateVisits(const abi::NativePlan &Plan, const std::uint64_t *Values);

/// One launch on the CPU.
struct Job {
  const abi::Plan &Plan;
  std::span<const std::uint64_t> Values;
  const Findings &Found;
  const abi::NativeCode &Code;
  Team &Threads;
  ScratchMemory &Scratch;
  /// How many of them the work is worth.
  unsigned Sharers = 1;
  std::uint64_t Ticks = 0;
  /// The original loop may run instead, if that is quicker than the probes.
  bool MayDecline = false;
  /// Its writes are to be undone, so an inspection must be sure to find them all.
  bool IsTrial = false;
  /// Has the arguments and the bases.
  abi::Task Common = {};
  /// By access: the bytes that it may touch, where that is known.
  std::vector<std::optional<ByteRange>> Hulls = {};

  std::uint64_t count(unsigned Level) const { return Values[Plan.Grid[Level]]; }
};

} // namespace parloop::runtime::cpu

#endif
