#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_QUEUE_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_QUEUE_H

#include "runtime/drivers/cuda/Fuser.h"
#include "runtime/drivers/cuda/Graphs.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime::cuda {

/// The kernels that have yet to enter a stream. Brief ones gather here, to be replayed as a graph.
/// Each delays the device by no more than its launch would have cost the host, so no thread has to
/// send them on while the host is busy elsewhere.
class Queue {
public:
  Queue(const Api &Cu, Handle Stream, Fuser::Builder Build);
  Queue(const Queue &) = delete;

  /// As Device::defer.
  bool add(const Kernel &Code, const Grid &Threads, std::span<const Argument> Arguments,
           const Forecast &Expected);
  /// The stream, with all kernels in it. If one could not be launched, this throws DeviceError, and
  /// then always will: the program has gone on as if it had run.
  Handle flushed();
  /// Likewise, but leaves an error to the next call.
  Handle flushed(std::nothrow_t) noexcept;

private:
  void gather(Command Next, bool IsBrief);
  void submit();
  void launch(const Command &Next);
  void attempt(const auto &Work);

  const Api &Cu;
  const Handle Stream;
  Fuser Chains;
  Graphs Replays;
  std::vector<Command> Gathered;
  std::vector<void *> Pointers;
  std::optional<DeviceError> Failure;
};

} // namespace parloop::runtime::cuda

#endif
