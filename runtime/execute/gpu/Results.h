// Leaves the results of reductions on the device, so that the host need not wait for them.
//
// That takes results that lie in memory, such as members and globals. They become stale like any
// other data that a loop writes. The stub of a loop reads a local variable's result at once.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_RESULTS_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_RESULTS_H

#include "runtime/device/Accelerator.h"

namespace parloop::runtime {

struct Request;

/// For one loop. Fetching a result later costs more than waiting for it now, so it learns whether
/// the program reads them.
class ResultKeeper {
public:
  /// Asked once for each launch whose kernels raise no stop.
  bool wantsToLeave(const Request &Call, const Accelerator &Target);
  /// The host has waited, and has the results in Request::Status.
  void noteAwaited(const Request &Call);
  /// Queues their copies from the \p Status buffer to the places of their variables.
  void leave(Request &Call, Accelerator &Target, Buffer Status);

private:
  /// The variables that the last launch that was awaited has changed, if it has changed all. So
  /// they are this thread's to write.
  std::vector<ByteRange> Cells;
  /// The loop's Usage::BytesToHost after the last launch, if that has left its results.
  std::optional<std::uint64_t> Fetched;
  bool WasRead = false;
  /// How many launches are still to wait, and how many will if the results keep being read.
  unsigned Waits = 8, Pause = 64;
};

} // namespace parloop::runtime

#endif
