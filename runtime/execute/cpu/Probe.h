#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_PROBE_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_PROBE_H

#include "runtime/execute/cpu/Job.h"

#include <functional>

namespace parloop::runtime::cpu {

enum class Probing : std::uint8_t { Needless, Passed, Ran, Declined };

/// Called by the thread that has just run a range of the marked loop.
using Follower = std::function<void(unsigned Thread, abi::Task Ran)>;

/// Settles what the launch check could not, by the cheapest means that will do: the ranges of the
/// accesses over the loop, their ranges in each iteration, or every address.
///
/// Ensures: unless it declines, the loop takes no exit, reads nothing unreadable, and no two
///          iterations conflict. Launch.Hulls is as tight as the probes have made it.
/// Refuses: otherwise.
///
/// Where it can undo the loop cheaply, it has \p Execute run it at once, and finds the ranges of
/// each chunk while its indices are still in the cache.
Probing probe(Job &Launch, bool MayFindRanges,
              const std::function<void(const Follower &)> &Execute);

/// What an inspection is to watch of one access.
struct Watch {
  bool Shadowed = false;
  /// Cells that it must not touch.
  std::vector<ByteRange> Forbidden;
};

/// A place where iterations conflict.
struct Race {
  std::uint32_t Access = 0;
  std::uint64_t Address = 0;
  /// Otherwise the inspection may have followed a branch that the loop does not take.
  bool IsSure = false;
};

/// The last of those means. Throws Refusal for anything but a conflict.
std::optional<Race> inspectEveryAddress(const Job &Launch, std::span<const Watch> Watches);

/// Chunks of the marked loop for a probe, and the range of one of them.
std::uint64_t probeChunks(const Job &Launch);
abi::Task probeTask(const Job &Launch, std::uint64_t Chunk, std::uint64_t &Stop);
/// Keeps the first Stop, and returns whether this was it.
bool raiseStop(std::uint64_t &Stop, std::uint64_t Raised);

} // namespace parloop::runtime::cpu

#endif
