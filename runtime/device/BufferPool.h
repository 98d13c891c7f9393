#ifndef PARLOOP_RUNTIME_DEVICE_BUFFERPOOL_H
#define PARLOOP_RUNTIME_DEVICE_BUFFERPOOL_H

#include "runtime/device/Device.h"

#include <utility>

namespace parloop::runtime {

class BufferPool;

/// A buffer that goes back to its pool. Work may still be queued for it, since whatever uses it
/// next is queued after that, or waits.
class Lease {
public:
  Lease() = default;
  Lease(BufferPool &Pool, Buffer Memory) : Pool(&Pool), Memory(Memory) {}
  Lease(Lease &&Other) noexcept { *this = std::move(Other); }
  Lease &operator=(Lease &&Other) noexcept {
    std::swap(Pool, Other.Pool);
    std::swap(Memory, Other.Memory);
    return *this;
  }
  ~Lease();

  explicit operator bool() const { return Pool; }
  Buffer operator*() const { return Memory; }

private:
  BufferPool *Pool = nullptr;
  Buffer Memory;
};

/// Keeps a bounded amount of device memory between launches, since allocating costs more than a
/// small kernel does.
class BufferPool {
public:
  explicit BufferPool(Device &Driver);

  /// Never holds more than DeviceInfo::MemoryBytes, since some drivers refuse nothing.
  /// The contents are undefined. Frees the idle buffers before it reports a lack of memory.
  Lease acquire(std::uint64_t Size);
  void releaseIdle() { shrinkTo(0, 0); }
  std::uint64_t leasedBytes() const { return LeasedBytes; }
  /// The most that it has held at once, idle buffers included.
  std::uint64_t peakBytes() const { return PeakBytes; }
  std::uint64_t heldBytes() const { return LeasedBytes + IdleBytes; }
  std::size_t leasedCount() const { return LeasedCount; }

  /// While this is set, no buffer goes back to the driver.
  bool KeepsAll = false;

private:
  friend class Lease;
  Lease lend(Buffer Memory);
  Buffer allocate(std::uint64_t Size);
  void giveBack(Buffer Memory) noexcept;
  void shrinkTo(std::size_t Count, std::uint64_t Bytes) noexcept;

  Device &Driver;
  std::vector<Buffer> Idle; ///< The oldest first.
  std::uint64_t IdleBytes = 0, LeasedBytes = 0, PeakBytes = 0;
  std::size_t LeasedCount = 0;
};

} // namespace parloop::runtime

#endif
