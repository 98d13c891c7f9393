#ifndef PARLOOP_RUNTIME_DISPATCH_AUTOPOLICY_H
#define PARLOOP_RUNTIME_DISPATCH_AUTOPOLICY_H

#include "runtime/dispatch/Router.h"

namespace parloop::runtime {

/// PARLOOP_DEVICE=auto: describes each launch to the choosers, carries out what they decide, and
/// tells them what it took.
class AutoPolicy {
public:
  AutoPolicy(Router &Routes, Gpus &Devices, Processors &Cores, Reporter &Report,
             std::uint64_t MemoryLimit)
      : Routes(Routes), Devices(Devices), Cores(Cores), Report(Report), MemoryLimit(MemoryLimit) {}

  /// Whether the launch is better left to the original loop than checked. If so, it is reported,
  /// unless the loop's host routine has been handed it.
  bool declinesUnchecked(Attempt &Call);
  /// For a launch that has passed its check. Returns false if the original loop is the fastest, and
  /// throws Refusal if it must run.
  bool run(Attempt &Call);

  // For work that is no loop's, but shares the loops' data.

  /// It starts the driver if that is due.
  Why choose(History &Past, const Demand &Wanted, const GpuState &Gpu);
  void noteGpu(History &Past, const Demand &Wanted, double Seconds) {
    Choices.noteGpu(Past, Wanted, Seconds, 0);
  }

private:
  class Migration;
  /// A launch that a GPU was too slow for, and is still running.
  struct Abandoned {
    History &Past;
    std::uint64_t Ticks;
    double Start, Fraction;
  };

  Demand describe(Attempt &Call);
  void watchAbandoned();
  bool runOnGpu(Attempt &Call, Request &Work, const Demand &Wanted, double HostSeconds);
  bool runOnHost(Attempt &Call, Why Reason, const Demand *Wanted);
  bool provesBrief(Attempt &Call);
  bool keepOriginal(Attempt &Call, Why Reason);

  Router &Routes;
  Gpus &Devices;
  Processors &Cores;
  Reporter &Report;
  const std::uint64_t MemoryLimit;
  Chooser Choices;
  /// What the recent launches have used, and how much more whose addresses are unknown.
  RangeSet Used;
  std::uint64_t UsedBytes = 0, UnknownBytes = 0;
  std::optional<Abandoned> Running;
};

} // namespace parloop::runtime

#endif
