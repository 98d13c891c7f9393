#include "runtime/support/HostMemory.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <new>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace parloop::runtime {

/// The kernel reads the new signal mask before it rejects the operation, so the error tells.
static bool isPageReadable(std::uint64_t Address) {
  Address &= -HostPageSize;
  return Address != 0 && syscall(SYS_rt_sigprocmask, ~0, Address, nullptr, 8) != 0 &&
         errno == EINVAL;
}

/// The fastest proof for a long range. Kernels before Linux 5.14 refuse it.
static bool populate(ByteRange Range) {
  constexpr int PopulateRead = 22;
  // Emulators accept any advice, even for the null page.
  static const bool Trusted = syscall(SYS_madvise, 0, HostPageSize, PopulateRead) != 0;
  Range = alignOutwards(Range, getpagesize());
  return Trusted && syscall(SYS_madvise, Range.Begin, Range.size(), PopulateRead) == 0;
}

/// Returns how many bytes were copied, or a negative number. Sandboxes may forbid the call.
static long readOwnMemory(iovec To, const iovec *From, unsigned Count) {
  return syscall(SYS_process_vm_readv, syscall(SYS_gettid), &To, 1, From, Count, 0);
}

/// Returns how many of the pages from \p First on are proved readable, of \p Count at most.
static std::uint64_t samplePages(std::uint64_t First, std::uint64_t Count) {
  constexpr unsigned Batch = 256;
  char Samples[Batch];
  iovec Sources[Batch];
  Count = std::min<std::uint64_t>(Count, Batch);
  for (unsigned I = 0; I < Count; ++I)
    Sources[I] = {pointerTo(First + I * HostPageSize), 1};
  long Read = Count > 2 ? readOwnMemory({Samples, Count}, Sources, Count) : 0;
  return Read > 0 ? Read : isPageReadable(First);
}

std::uint64_t readablePrefix(ByteRange Range) {
  if (Range.empty() || Range.End > -HostPageSize)
    return 0;
  ByteRange Pages = alignOutwards(Range, HostPageSize);
  // In steps, so that a wild range fails before much of it is faulted in.
  for (std::uint64_t Step = 1 << 20; Pages.size() > 2 * HostPageSize; Step *= 2) {
    std::uint64_t Size = std::min(Step, Pages.size());
    if (!populate({Pages.Begin, Pages.Begin + Size}))
      break;
    Pages.Begin += Size;
  }
  while (!Pages.empty()) {
    std::uint64_t Proved = samplePages(Pages.Begin, Pages.size() / HostPageSize);
    if (Proved == 0)
      break;
    Pages.Begin += Proved * HostPageSize;
  }
  return Range.intersect({0, Pages.Begin}).size();
}

RangeSet readablePages(const RangeSet &Pages) {
  std::vector<ByteRange> Found;
  for (ByteRange Run : Pages) {
    Found.push_back({Run.Begin, Run.Begin + readablePrefix(Run)});
    std::uint64_t Lowest = Found.back().End, Begin = Run.End;
    for (std::uint64_t Step = alignOutwards({0, (Begin - Lowest) / 2}, HostPageSize).End; Step != 0;
         Step = Step / 2 & -HostPageSize)
      if (Begin - Lowest >= Step && isPageReadable(Begin - Step) &&
          isReadable({Begin - Step, Begin}))
        Begin -= Step;
    Found.push_back({Begin, Run.End});
  }
  return RangeSet(std::move(Found));
}

/// The barrier keeps the compiler from turning the loop into a call of memcpy.
template <unsigned Width>
static void copyBlocks(char *&To, const char *&From, std::uint64_t &Size) {
  for (; Size >= Width; To += Width, From += Width, Size -= Width) {
    std::memcpy(To, From, Width);
    asm volatile("" ::: "memory");
  }
}

void copyBytes(char *To, const char *From, std::uint64_t Size) {
#ifdef __x86_64__
  if (Size >= 2048) {
    asm volatile("rep movsb" : "+D"(To), "+S"(From), "+c"(Size) : : "memory");
    return;
  }
#endif
  copyBlocks<32>(To, From, Size);
  copyBlocks<4>(To, From, Size);
  copyBlocks<1>(To, From, Size);
}

bool areEqual(const char *A, const char *B, std::uint64_t Size) {
  using Block = std::array<std::uint64_t, 8>;
  Block Differences = {}, X, Y;
  std::uint64_t At = 0, Any = 0;
  for (; At + sizeof X <= Size; At += sizeof X) {
    std::memcpy(&X, A + At, sizeof X);
    std::memcpy(&Y, B + At, sizeof Y);
    for (std::size_t Word = 0; Word < X.size(); ++Word)
      Differences[Word] |= X[Word] ^ Y[Word];
  }
  if (At != 0)
    for (std::uint64_t Word : Differences)
      Any |= Word;
  for (; At + sizeof Any <= Size; At += sizeof Any) {
    std::memcpy(X.data(), A + At, sizeof Any);
    std::memcpy(Y.data(), B + At, sizeof Any);
    Any |= X[0] ^ Y[0];
  }
  for (; At < Size; ++At)
    Any |= A[At] != B[At];
  return Any == 0;
}

bool copyIfReadable(char *To, ByteRange From) {
  iovec Source = {pointerTo(From.Begin), From.size()};
  if (readOwnMemory({To, From.size()}, &Source, 1) == static_cast<long>(From.size()))
    return true;
  if (!isReadable(From))
    return false;
  copyBytes(To, pointerTo(From.Begin), From.size());
  return true;
}

void copyReadablePages(char *To, ByteRange From) {
  while (!From.empty()) {
    ByteRange Part = {From.Begin, From.Begin + readablePrefix(From)};
    if (Part.empty() || !copyIfReadable(To, Part))
      Part.End = std::min(From.End, (From.Begin | (HostPageSize - 1)) + 1);
    To += Part.size();
    From.Begin = Part.End;
  }
}

template <typename Element>
static void storeChangedElements(char *To, const char *New, const char *Old, std::uint64_t Size) {
  for (std::uint64_t At = 0; At < Size; At += sizeof(Element)) {
    Element Now, Before;
    std::memcpy(&Now, New + At, sizeof Now);
    std::memcpy(&Before, Old + At, sizeof Before);
    if (Now != Before)
      *reinterpret_cast<volatile Element *>(To + At) = Now;
  }
}

void storeChanges(char *To, const char *New, const char *Old, std::uint64_t Size,
                  unsigned Granule) {
  std::uint64_t Head = std::min(Size, -addressOf(To) % 8), Body = (Size - Head) & -8ULL;
  auto *StoreBody = Granule >= 8   ? storeChangedElements<std::uint64_t>
                    : Granule == 4 ? storeChangedElements<std::uint32_t>
                    : Granule == 2 ? storeChangedElements<std::uint16_t>
                                   : storeChangedElements<std::uint8_t>;
  storeChangedElements<std::uint8_t>(To, New, Old, Head);
  StoreBody(To + Head, New + Head, Old + Head, Body);
  std::uint64_t Done = Head + Body;
  storeChangedElements<std::uint8_t>(To + Done, New + Done, Old + Done, Size - Done);
}

std::uint64_t availableMemory() {
  std::uint64_t Available = UINT64_MAX, Limit = 0, Used = 0;
  std::ifstream System("/proc/meminfo");
  for (std::string Word; System >> Word;)
    if (Word == "MemAvailable:" && System >> Available)
      Available *= 1024;
  if (std::ifstream("/sys/fs/cgroup/memory.max") >> Limit &&
      std::ifstream("/sys/fs/cgroup/memory.current") >> Used)
    // What is in use includes cached files, which would give way.
    Available = std::min(Available, std::max(Limit - std::min(Used, Limit), Limit / 4));
  return Available;
}

char *ScratchMemory::reserve(std::uint64_t Bytes) {
  if (Bytes <= Size)
    return Data;
  release();
  Bytes += Bytes / 4;
  void *Block = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Block == MAP_FAILED)
    throw std::bad_alloc();
  madvise(Block, Bytes, MADV_HUGEPAGE);
  Size = Bytes;
  return Data = static_cast<char *>(Block);
}

void ScratchMemory::trim() {
  constexpr std::uint64_t MostKept = 512 << 20;
  if (Size > MostKept)
    release();
}

void ScratchMemory::release() {
  if (Data)
    munmap(Data, Size);
  Data = nullptr;
  Size = 0;
}

} // namespace parloop::runtime
