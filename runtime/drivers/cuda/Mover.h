#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_MOVER_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_MOVER_H

#include "runtime/drivers/cuda/Queue.h"

namespace parloop::runtime::cuda {

/// Makes small copies and fills with a kernel, which can be part of a graph with the loops around
/// it. Its functions return false if the driver is to do the work.
class Mover {
public:
  /// Gives a kernel without a handle if it fails.
  using Builder = std::function<Kernel(const std::string &Ptx, const char *Name)>;

  Mover(Queue &Work, Builder Build) : Work(Work), Build(std::move(Build)) {}

  bool copy(Address To, Address From, std::uint64_t Size) { return move(To, From, Size, 0); }
  /// Repeats the eight bytes of \p Bits.
  bool fill(Address To, std::uint64_t Size, std::uint64_t Bits) { return move(To, 0, Size, Bits); }

private:
  bool move(Address To, Address From, std::uint64_t Size, std::uint64_t Bits);

  Queue &Work;
  Builder Build;
  Kernel Code;
  std::uint64_t Offers = 0;
};

} // namespace parloop::runtime::cuda

#endif
