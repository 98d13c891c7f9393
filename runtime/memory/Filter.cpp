#include "runtime/memory/Filter.h"

#include <new>
#include <sys/mman.h>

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

void Filter::relax(std::uint64_t Address, abi::Intent Why, const RangeSet &Marked) {
  std::uint64_t Index = (Address >> FilterShift) % FilterSize;
  for (std::uint64_t Region : Regions) {
    std::uint64_t Begin = (Region * FilterSize + Index) << FilterShift;
    if (Marked.overlaps(ByteRange{Begin, Begin + (1U << FilterShift) + abi::MaxFilteredSize}))
      return;
  }
  Table[Index] &= ~abi::filterBit(Why);
}

} // namespace parloop::runtime
