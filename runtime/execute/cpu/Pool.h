#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_POOL_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_POOL_H

#include "parloop/abi/Plan.h"
#include "runtime/support/HostMemory.h"

#include <span>

namespace parloop::runtime::cpu {

/// The large private arrays of one launch: a slice for each thread.
class Pool {
public:
  /// Borrows \p Kept, since another launch may run while this one is paused. It has fewer than
  /// \p Threads slices if memory is short, and throws Refusal if there is no room for one.
  Pool(const abi::Plan &Plan, std::span<const std::uint64_t> Values, unsigned Threads,
       ScratchMemory &Kept);
  Pool(const Pool &) = delete;
  ~Pool();

  unsigned slices() const { return Slices; }
  char *sliceOf(unsigned Thread) const { return Data + Thread * Bytes; }

private:
  ScratchMemory &Kept;
  ScratchMemory Memory;
  char *Data = nullptr;
  std::uint64_t Bytes = 0;
  unsigned Slices;
};

} // namespace parloop::runtime::cpu

#endif
