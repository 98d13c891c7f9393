#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_PROGRAM_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_PROGRAM_H

#include "parloop/abi/Plan.h"
#include "runtime/device/Accelerator.h"
#include "runtime/execute/gpu/Contest.h"
#include "runtime/execute/gpu/Results.h"
#include "runtime/support/RecentMap.h"

namespace parloop::runtime {

/// A strategy for the whole of a loop's body, or one for each of its parts.
using Choice = std::vector<const abi::Strategy *>;

/// A loop's kernels on one device. Each is built when it is first wanted.
struct Program {
  bool has(const Choice &Wanted) const;
  /// Builds the kernels that it lacks.
  void build(const abi::Plan &Plan, Accelerator &Target, bool PrefersSpirv, const Choice &Wanted);

  /// In the order of Plan::Kernels. Empty until some are built.
  std::vector<Kernel> Kernels;
  /// As in Device::buildKernels.
  void *Built = nullptr;
  /// Why the device will never run the loop.
  std::string Failure;
  /// Whether any kernel has run since the last was built.
  bool HasRun = false;
  /// The latest measured time of the loop and of its inspector, for each guessed tick; or 0.
  double Pace = 0, InspectorPace = 0;
  /// The Sharing with which the inspector last finished. The next run starts there.
  unsigned LastSharing = 0;
  /// By the allowed strategies and the counts.
  RecentMap<std::vector<std::uint64_t>, std::shared_ptr<Contest>> Contests;
  ResultKeeper Results;
};

} // namespace parloop::runtime

#endif
