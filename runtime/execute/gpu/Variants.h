// Chooses between a loop's main kernel and its tuned variants.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_VARIANTS_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_VARIANTS_H

#include "runtime/dispatch/Settings.h"
#include "runtime/memory/Reach.h"

namespace parloop::runtime {

/// A loop's kernels on one device.
struct Kernels {
  Kernel Main, Finish, Inspector;
  std::vector<Kernel> Variants;
  /// Why the device will never run the loop.
  std::string Failure;
  bool HasRun = false;
};

/// The kernel that runs the iterations, and its threads.
struct Schedule {
  const abi::Kernel *Signature = nullptr;
  const Kernel *Code = nullptr;
  Grid Threads;
};

/// Remembers its last answer, for launches with the same findings.
class Scheduler {
public:
  const Schedule &choose(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                         const Findings &Found, const Reach &Needed, const DeviceInfo &Info,
                         const Kernels &Code, Tuning Effort);
  const Schedule &last() const { return Chosen; }

private:
  const Kernels *ChosenFrom = nullptr;
  std::uint64_t Allowed = 0;
  Schedule Chosen;
};

} // namespace parloop::runtime

#endif
