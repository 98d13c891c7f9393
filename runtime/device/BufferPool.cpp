#include "runtime/device/BufferPool.h"
#include "runtime/support/Errors.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <bit>

namespace parloop::runtime {

static constexpr std::size_t MaxIdleBuffers = 64;

Lease::~Lease() {
  if (Pool)
    Pool->giveBack(Memory);
}

BufferPool::BufferPool(Device &Driver) : Driver(Driver) { Idle.reserve(MaxIdleBuffers + 1); }

/// Rounds up by an eighth at most, so that similar sizes share buffers.
static std::uint64_t sizeClass(std::uint64_t Size) {
  std::uint64_t Step = std::max<std::uint64_t>(std::bit_floor(Size) / 8, 256);
  return (Size + Step - 1) & -Step;
}

Lease BufferPool::acquire(std::uint64_t Size) {
  std::uint64_t Limit = Driver.Info.MaxAllocation;
  if (Size > Limit)
    throw DeviceError{concat("cannot allocate ", describeBytes(Size), " (the device's limit is ",
                             describeBytes(Limit), ")"),
                      true};
  Size = std::max<std::uint64_t>(Size, 8);
  // Where memory is tight, what is rounded up may be missed.
  bool IsTight =
      LeasedBytes + Size > Driver.Info.MemoryBytes / 2 || Size > Driver.Info.MemoryBytes / 16;
  std::uint64_t Rounded = IsTight ? Size : std::min(sizeClass(Size), Limit);
  auto Found = std::find_if(Idle.rbegin(), Idle.rend(),
                            [&](Buffer B) { return B.Size >= Size && B.Size <= Rounded; });
  if (Found != Idle.rend()) {
    Buffer Memory = *Found;
    Idle.erase(std::next(Found).base());
    IdleBytes -= Memory.Size;
    return lend(Memory);
  }
  try {
    return lend(allocate(Rounded));
  } catch (const DeviceError &Error) {
    if (!Error.OutOfMemory)
      throw;
  }
  releaseIdle();
  return lend(allocate(Size));
}

Buffer BufferPool::allocate(std::uint64_t Size) {
  std::uint64_t Capacity = Driver.Info.MemoryBytes;
  if (LeasedBytes + Size > Capacity)
    throw DeviceError{concat("cannot allocate ", describeBytes(Size), " (the device's ",
                             describeBytes(Capacity), " are full)"),
                      true};
  shrinkTo(MaxIdleBuffers, Capacity - LeasedBytes - Size);
  Buffer Memory = Driver.allocate(Size);
  PeakBytes = std::max(PeakBytes, heldBytes() + Size);
  return Memory;
}

Lease BufferPool::lend(Buffer Memory) {
  LeasedBytes += Memory.Size;
  ++LeasedCount;
  return {*this, Memory};
}

void BufferPool::giveBack(Buffer Memory) noexcept {
  LeasedBytes -= Memory.Size;
  --LeasedCount;
  Idle.push_back(Memory);
  IdleBytes += Memory.Size;
  // The memory of a device that is no GPU is the program's own.
  const DeviceInfo &Info = Driver.Info;
  std::uint64_t Most = Info.IsShared ? 16 << 20 : Info.IsGpu ? Info.MemoryBytes / 4 : 256 << 20;
  shrinkTo(MaxIdleBuffers, Most);
}

void BufferPool::shrinkTo(std::size_t Count, std::uint64_t Bytes) noexcept {
  while (!KeepsAll && (Idle.size() > Count || IdleBytes > Bytes)) {
    Driver.release(Idle.front());
    IdleBytes -= Idle.front().Size;
    Idle.erase(Idle.begin());
  }
}

} // namespace parloop::runtime
