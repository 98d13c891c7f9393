// Copies many strips at once. The driver takes microseconds for each copy, so a kernel moves them
// instead, straight between pinned memory and the buffers.
#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_STRIPS_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_STRIPS_H

#include "runtime/device/Device.h"
#include "runtime/drivers/cuda/Api.h"

#include <mutex>

namespace parloop::runtime::cuda {

/// That kernel, which all the channels of a device share.
class GatherKernel {
public:
  GatherKernel(const Api &Cu, Device &Owner) : Cu(Cu), Owner(Owner) {}

  /// Null until it would have saved as much time as its build takes, and if that has failed.
  Handle offer(std::size_t Strips);

private:
  const Api &Cu;
  Device &Owner;
  std::mutex Lock;
  std::size_t Offered = 0;
  std::optional<Handle> Function;
};

/// Queues the copies of one channel.
class StripMover {
public:
  StripMover(const Api &Cu, GatherKernel &Code) : Cu(Cu), Code(Code) {}

  /// The last copy must have ended.
  void start(std::span<const Strip> Strips, char *Pinned, bool Sends, Handle Stream);

private:
  Result gather(Handle Function, std::span<const Strip> Strips, char *Pinned, bool Sends,
                Handle Stream);

  const Api &Cu;
  GatherKernel &Code;
  /// The kernel's work, in pinned memory.
  void *Table = nullptr;
};

} // namespace parloop::runtime::cuda

#endif
