#include "runtime/execute/gpu/PageTable.h"

#include <bit>

namespace parloop::runtime {

using abi::PageShift;

std::vector<std::uint64_t> buildPageTable(const RangeSet &Pages, const Image &Memory) {
  // At most a quarter full, so that nearly every search ends at its first pair.
  std::uint64_t Mask = std::bit_ceil(4 * (Pages.bytes() >> PageShift) + 1) - 1;
  std::vector<std::uint64_t> Words(1 + 2 * (Mask + 1));
  Words[0] = Mask;
  for (ByteRange Run : Pages) {
    std::uint64_t Origin = Memory.overlapping(Run)[0].Origin;
    for (std::uint64_t Page = Run.Begin >> PageShift; Page < Run.End >> PageShift; ++Page) {
      std::uint64_t Pair = abi::hashPage(Page) & Mask;
      while (Words[1 + 2 * Pair] != 0)
        Pair = (Pair + 1) & Mask;
      Words[1 + 2 * Pair] = Page + 1;
      Words[2 + 2 * Pair] = (Page << PageShift) - Origin;
    }
  }
  return Words;
}

RangeSet decodePageMisses(std::span<const std::uint64_t> Words) {
  constexpr std::uint64_t LastWholePage = UINT64_MAX >> PageShift;
  std::vector<ByteRange> Pages;
  for (std::uint64_t Word : Words.subspan(1)) {
    // The end of the very last page has no address; its neighbour is just as unreadable.
    if (std::uint64_t Next = std::min(Word, LastWholePage); Next != 0)
      Pages.push_back({(Next - 1) << PageShift, Next << PageShift});
  }
  return RangeSet(std::move(Pages));
}

} // namespace parloop::runtime
