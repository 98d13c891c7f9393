#include "runtime/execute/cpu/Pool.h"
#include "runtime/support/Errors.h"
#include "runtime/support/Text.h"

namespace parloop::runtime::cpu {

Pool::Pool(const abi::Plan &Plan, std::span<const std::uint64_t> Values, unsigned Threads,
           ScratchMemory &Kept)
    : Kept(Kept), Slices(Threads) {
  constexpr std::uint64_t SurelyFits = 64 << 20;
  if (Plan.PoolBytes == abi::None)
    return;
  Memory.swap(Kept);
  // A processor prefetches to the end of a page, and would take lines from the next thread.
  Bytes = (Values[Plan.PoolBytes] + HostPageSize - 1) / HostPageSize * HostPageSize;
  if (Bytes * Slices > std::max(SurelyFits, Memory.size()))
    Slices = std::min<std::uint64_t>(Slices, (availableMemory() / 2 + Memory.size()) / Bytes);
  for (; Slices != 0; Slices /= 2) {
    try {
      Data = Memory.reserve(Bytes * Slices);
      return;
    } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): fewer may fit.
    }
  }
  throw Refusal{concat("an iteration needs ", describeBytes(Bytes),
                       " for its private arrays, which is more than half of the free memory")};
}

Pool::~Pool() {
  if (!Data)
    return;
  Memory.trim();
  Memory.swap(Kept);
}

} // namespace parloop::runtime::cpu
