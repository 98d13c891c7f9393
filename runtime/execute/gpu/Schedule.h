// Chooses among a plan's strategies for a GPU, and lays out the threads.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_SCHEDULE_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_SCHEDULE_H

#include "runtime/execute/Assumptions.h"
#include "runtime/execute/Executor.h"
#include "runtime/execute/gpu/Program.h"

namespace parloop::runtime {

/// When tuned kernels run: where they gain, wherever they may, or never.
enum class Tuning : std::uint8_t { Auto, Always, Off };

/// The threads of a kernel that iterates.
struct Mapping {
  /// No more groups than \p Count iterations of the marked loop can use. The groups keep their
  /// shape, on which the bits of a team's sums depend.
  Grid gridFor(std::uint64_t Count) const;
  /// How many iterations of the marked loop it takes to occupy the whole device.
  std::uint64_t iterationsToFill() const;

  Grid Threads;
  /// The marked loop lies along this dimension, where a group takes this many iterations at a time.
  unsigned Dimension = 0;
  double IterationsPerGroup = 1;
  std::uint64_t ResidentGroups = 1;
  /// A guess, for a choice among tilings.
  double Speedup = 0;
  /// How many threads the pool must have room for; 0 if the kernel takes none.
  std::uint64_t PooledThreads = 0;
};

struct Schedule {
  const abi::Strategy *Strategy = nullptr;
  Mapping Iterate;
  /// If that strategy runs the last part of the body, these run the others.
  std::vector<Schedule> Earlier = {};
};

inline bool isInspector(const abi::Plan &Plan, const abi::Strategy &Way) {
  return std::ranges::any_of(Plan.Inspectors,
                             [&](const abi::Strategy &Own) { return &Own == &Way; });
}

/// What the choice of a schedule rests on.
struct Circumstances {
  const Request &Call;
  /// Null before the launch has begun.
  const Reach *Needed;
  Separation Known;
  const DeviceInfo &Info;
  const Program &Code;
  Tuning Effort;
  /// Whether the parts of a body may have scratch buffers.
  bool HasRoom = true;
};

/// The most that scratch buffers may take.
inline std::uint64_t roomForScratch(const DeviceInfo &Info) {
  return std::min(Info.MemoryBytes / 8, Info.MaxAllocation);
}
/// What the parts of a body pass to each other, for one iteration.
std::uint64_t scratchPerIteration(const Request &Call);

/// A bit for each of Plan::Strategies that the launch may use on the device. One that has yet to be
/// built may turn out not to fit it.
std::uint64_t allowedStrategies(const Circumstances &Given);

/// The \p Allowed strategies that are likely to be quickest. It does not depend on which kernels
/// have been built, or a call could give other bits the second time. Throws DeviceError if there is
/// none.
Choice chooseStrategies(const Circumstances &Given, std::uint64_t Allowed);
const abi::Strategy &chooseInspector(const Circumstances &Given);
/// \p Guess, and then the choices that may be as quick and are sure to give the same bits.
std::vector<Choice> findRivals(const Circumstances &Given, std::uint64_t Allowed,
                               const Choice &Guess);
/// Requires that its kernels have been built.
Schedule layOut(const Circumstances &Given, const Choice &Chosen);

} // namespace parloop::runtime

#endif
