// The last resort, which is right for any loop: it runs with the runtime between it and memory.
// Writes go to copies of their pages, and accesses that are in doubt claim shadow words.
#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_TRACKING_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_TRACKING_H

#include "runtime/execute/cpu/Doubts.h"
#include "runtime/execute/cpu/WriteBuffer.h"
#include "runtime/memory/HeldResults.h"

namespace parloop::runtime::cpu {

/// A place where iterations conflict.
struct Race {
  std::uint32_t Access = 0;
  std::uint64_t Address = 0;
  /// Otherwise the routine may have followed a branch that the original loop does not take.
  bool IsSure = false;
};

struct TrackingOptions {
  /// If set, it gets the results in place of the program.
  HeldResults *Withheld = nullptr;
  /// Several iterations may store one value in one place, if none reads it.
  bool AllowsEqualStores = true;
  /// See trackByRuns.
  bool ByRuns = false;
};

/// Runs the launch unless its iterations conflict. Throws Refusal for any other obstacle.
///
/// Requires: the loop has a Track routine.
std::optional<Race> track(Job &Launch, const Runner &Execute, TrackingOptions Options);

/// Whether some iteration may choose its addresses in an array by what it has written there, which
/// misleads a probe.
bool reworksArray(const Job &Launch, std::span<const Doubt> Doubts);

/// A faster way, if each iteration keeps to one run of bytes in each array that it writes, such as
/// its row. It claims all from its lowest byte to its highest, and visits only to extend that.
/// Returns false if the launch has not run, which says nothing about conflicts.
bool trackByRuns(Job &Launch, const Runner &Execute);

} // namespace parloop::runtime::cpu

#endif
