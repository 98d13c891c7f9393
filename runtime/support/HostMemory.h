// Touches the program's memory. Nothing here calls a function that sanitizers intercept: an
// over-approximated footprint takes in red zones, and bytes that other threads own.
#ifndef PARLOOP_RUNTIME_SUPPORT_HOSTMEMORY_H
#define PARLOOP_RUNTIME_SUPPORT_HOSTMEMORY_H

#include "runtime/support/RangeSet.h"

namespace parloop::runtime {

/// Protection never changes within this many aligned bytes, on any machine.
inline constexpr std::uint64_t HostPageSize = 4096;

inline char *pointerTo(std::uint64_t Address) {
  return reinterpret_cast<char *>(Address); // NOLINT(performance-no-int-to-ptr)
}
inline std::uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<std::uintptr_t>(Pointer);
}

/// How many bytes from the start of \p Range can be read now. It asks the kernel, and never faults.
std::uint64_t readablePrefix(ByteRange Range);
inline bool isReadable(ByteRange Range) { return readablePrefix(Range) == Range.size(); }
/// The readable ends of each of \p Pages, which are whole ones.
RangeSet readablePages(const RangeSet &Pages);

void copyBytes(char *To, const char *From, std::uint64_t Size);
bool areEqual(const char *A, const char *B, std::uint64_t Size);
/// Fails, and does not fault, if \p From has been unmapped since it was found readable. That can
/// happen to any memory that the loop does not use itself.
bool copyIfReadable(char *To, ByteRange From);

/// Likewise, but copies whichever pages it can.
void copyReadablePages(char *To, ByteRange From);

/// Stores the elements of \p New that differ from \p Old, and touches no other byte of \p To. An
/// element is \p Granule aligned bytes, a power of two.
void storeChanges(char *To, const char *New, const char *Old, std::uint64_t Size, unsigned Granule);

/// About how many more bytes the process can use without swapping or being killed.
std::uint64_t availableMemory();

/// A large block that is kept between uses, since fresh pages are slow to fault in.
class ScratchMemory {
public:
  ScratchMemory() = default;
  ScratchMemory(const ScratchMemory &) = delete;
  ~ScratchMemory() { release(); }

  /// Discards the contents. Throws std::bad_alloc.
  char *reserve(std::uint64_t Bytes);
  /// Gives the block back if it is too large to keep.
  void trim();
  std::uint64_t size() const { return Size; }
  void swap(ScratchMemory &Other) noexcept {
    std::swap(Data, Other.Data);
    std::swap(Size, Other.Size);
  }

private:
  void release();

  char *Data = nullptr;
  std::uint64_t Size = 0;
};

} // namespace parloop::runtime

#endif
