#include "runtime/memory/Filter.h"

#include <cstring>
#include <new>
#include <sys/mman.h>
#include <utility>

namespace parloop::runtime {

using abi::FilterShift;
using abi::FilterSize;

static constexpr std::uint64_t MappedSize = FilterSize + sizeof(abi::Scratch);

Filter::~Filter() {
  if (Table)
    munmap(Table, MappedSize);
}

void Filter::open() {
  if (Table)
    return;
  void *Block = mmap(nullptr, MappedSize, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Block == MAP_FAILED)
    throw std::bad_alloc();
  madvise(Block, MappedSize, MADV_NOHUGEPAGE);
  Table = static_cast<std::uint8_t *>(Block);
}

void Filter::mark(const RangeSet &Ranges, abi::Intent Why) {
  std::uint8_t Bit = abi::filterBit(Why);
  for (ByteRange Range : Ranges) {
    forgetSafeRanges();
    // An access is looked up by its first byte, which may lie just before the range.
    std::uint64_t Page = (Range.Begin - std::min(Range.Begin, abi::MaxFilteredSize)) >> FilterShift;
    for (std::uint64_t End = ((Range.End - 1) >> FilterShift) + 1; Page < End;) {
      if (std::ranges::count(Regions, Page / FilterSize) == 0)
        Regions.push_back(Page / FilterSize);
      std::uint64_t Count = std::min(End - Page, FilterSize - Page % FilterSize);
      for (std::uint8_t &Bits : std::span(Table + Page % FilterSize, Count))
        Bits |= Bit;
      Page += Count;
    }
  }
}

ByteRange Filter::relax(std::uint64_t Address, abi::Intent Why, const RangeSet &Marked) {
  // Beside this many, the copy of a page is nothing, in time or in traffic.
  constexpr std::int64_t ManyAccesses = 1 << 18;
  auto PageAt = [](std::uint64_t Number) {
    return ByteRange{Number << FilterShift, ((Number + 1) << FilterShift) + abi::MaxFilteredSize};
  };
  std::uint64_t Number = Address >> FilterShift, Index = Number % FilterSize;
  for (std::uint64_t Region : Regions) {
    ByteRange Page = PageAt(Region * FilterSize + Index);
    if (!Marked.overlaps(Page))
      continue;
    abi::Edge &Edge =
        scratchOf(Table).Edges[Why != abi::Intent::Read][Number % abi::Scratch::MaxEdges];
    ByteRange Safe = Marked.gapAround(Address).intersect(PageAt(Number));
    bool IsKnown = Edge.Range.End != 0, IsSpent = IsKnown && Edge.AccessesLeft <= 0;
    // An access that comes this far takes as long as sixteen that the edge lets pass.
    Edge = {{Safe.Begin, Safe.End}, IsKnown && !IsSpent ? Edge.AccessesLeft - 16 : ManyAccesses};
    HasEdges = true;
    return IsSpent ? Page : ByteRange();
  }
  Table[Index] &= ~abi::filterBit(Why);
  return {};
}

void Filter::setSafeRange(std::uint64_t Index, abi::Intent Why, ByteRange Range) {
  scratchOf(Table).Safe[Why != abi::Intent::Read][Index] = {Range.Begin, Range.End};
  HasSafeRanges = true;
}

void Filter::forgetSafeRanges() {
  if (std::exchange(HasSafeRanges, false))
    std::memset(scratchOf(Table).Safe, 0, sizeof(abi::Scratch::Safe));
  if (std::exchange(HasEdges, false))
    std::memset(scratchOf(Table).Edges, 0, sizeof(abi::Scratch::Edges));
}

} // namespace parloop::runtime
