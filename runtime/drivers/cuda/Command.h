#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_COMMAND_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_COMMAND_H

#include "runtime/device/Device.h"
#include "runtime/drivers/cuda/Api.h"

namespace parloop::runtime::cuda {

/// The launch of a loop's kernel, with all that it takes to make it later.
struct Command {
  bool operator==(const Command &) const = default;
  /// \p Pointers gets the addresses of the arguments.
  KernelCall call(std::vector<void *> &Pointers) const {
    Pointers.clear();
    for (const std::uint64_t &Bits : Arguments)
      Pointers.push_back(const_cast<std::uint64_t *>(&Bits));
    return {Function, Size, Pointers.data()};
  }

  Handle Function = nullptr;
  bool StartsEarly = false; ///< As in Kernel.
  Dimensions Size;
  std::vector<std::uint64_t> Arguments;
};

} // namespace parloop::runtime::cuda

#endif
