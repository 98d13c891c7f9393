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
};

struct Schedule {
  const abi::Strategy *Strategy = nullptr;
  Mapping Iterate;
  /// If that strategy runs the last part of the body, these run the others.
  std::vector<Schedule> Earlier = {};
};

/// What the choice of a schedule rests on.
struct Circumstances {
  const Request &Call;
  const Reach &Needed;
  Separation Known;
  const DeviceInfo &Info;
  const Program &Code;
  Tuning Effort;
  /// The most that scratch buffers may take for the iterations of one range.
  std::uint64_t ScratchBytes = 0;
};

/// What the parts of a body pass to each other, for one iteration.
std::uint64_t scratchPerIteration(const Request &Call);

/// A bit for each of Plan::Strategies that the launch may use on the device.
std::uint64_t allowedStrategies(const Circumstances &Given);

/// The first of the \p Allowed strategies that is worthwhile. Throws DeviceError if there is none.
Schedule chooseSchedule(const Circumstances &Given, std::uint64_t Allowed);
Schedule scheduleInspector(const Circumstances &Given);

} // namespace parloop::runtime

#endif
