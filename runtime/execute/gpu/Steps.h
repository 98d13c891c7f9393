#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_STEPS_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_STEPS_H

#include "runtime/execute/gpu/Schedule.h"

namespace parloop::runtime {

/// Queues the work for ranges of the marked loop, which come in order.
class RangeRunner {
public:
  virtual ~RangeRunner() = default;
  virtual void run(Iterations Part) = 0;
};

/// Where the bytes of a base are on the device.
struct BasePlace {
  Buffer Memory; ///< Empty if the base has no bytes.
  std::uint64_t Origin = 0;
};

/// As in abi::ParamKind.
struct WindowPlace {
  std::uint64_t Begin = 0, Size = 0, Bias = 0;
};

/// What the parameters of a launch's kernels stand for.
class Bindings {
public:
  Bindings(Request &Call, Accelerator &Target, const Program &Code)
      : Call(Call), Target(Target), Code(Code) {}

  /// Makes the plan's scratch buffers, with \p Records records where they have one for each group,
  /// and room for \p Length iterations or \p Threads threads where they need some for each.
  void makeScratch(std::uint64_t Records, std::uint64_t Length, std::uint64_t Threads);
  void start(std::uint32_t Kernel, const Grid &Threads, Iterations Part, Activity What);
  bool needsStatus() const { return IsWatched || (Call.Marked.HasResults && !LeavesResults); }
  /// Waits for the queue, and fills Request::Status.
  void readStatus();
  /// Finds room for the plan's shared sums in the spills buffer. Requires Bases.
  void placeSpills();

  Request &Call;
  Accelerator &Target;
  const Program &Code;
  std::span<const BasePlace> Bases;
  std::span<const WindowPlace> Windows;
  /// The kernels may raise a stop.
  bool IsWatched = false;
  /// The host will not wait for the results of reductions.
  bool LeavesResults = false;
  /// Set if the device may defer the kernels.
  std::optional<Forecast> Expected;
  std::vector<Lease> Scratch;
  /// The first of those, or the device's mailbox in its place.
  Buffer Status;
  std::uint64_t GroupCount = 0, InspectionMask = 0;
  Buffer PageTable, PageMisses, AccessStates, Shadow;

private:
  Argument argumentFor(abi::Param P, Iterations Part) const;
  std::uint64_t offsetOf(std::uint32_t Base) const;

  /// By base: where the spills of its buffer begin.
  std::vector<std::uint64_t> SpillStarts;
};

/// Runs the steps of a strategy.
class Steps final : public RangeRunner {
public:
  /// Makes the scratch buffers.
  Steps(Bindings &Arguments, const Schedule &Chosen);

  void run(Iterations Part) override;
  /// Waits for the queue. Returns the abi::Stop, and leaves the results in Request::Status.
  std::uint32_t awaitResults();
  /// How many it has been given.
  std::uint64_t ranges() const { return Ranges; }

private:
  void runParts(Iterations Part);
  void runSteps(const abi::Strategy &Way, const Grid &Threads, Iterations Part);

  Bindings &Arguments;
  const abi::Plan &Plan;
  const Schedule &Chosen;
  /// The most iterations that the scratch buffers have room for.
  std::uint64_t Longest = UINT64_MAX;
  std::uint64_t Ranges = 0;
  bool HasRecords = false;
};

} // namespace parloop::runtime

#endif
