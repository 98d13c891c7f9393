#ifndef PARLOOP_RUNTIME_MEMORY_FILTER_H
#define PARLOOP_RUNTIME_MEMORY_FILTER_H

#include "parloop/abi/Coherence.h"
#include "runtime/support/RangeSet.h"

namespace parloop::runtime {

/// The table that checked code consults before it calls the runtime; see abi/Coherence.h. Distant
/// pages share a byte, so bits are set eagerly and cleared only when they cause a needless call.
class Filter {
public:
  Filter() = default;
  Filter(const Filter &) = delete;
  ~Filter();

  /// Throws std::bad_alloc. Nothing else may be called before it.
  void open();
  const std::uint8_t *table() const { return Table; }
  static abi::Scratch &scratchOf(const std::uint8_t *Table) {
    return *reinterpret_cast<abi::Scratch *>(const_cast<std::uint8_t *>(Table) + abi::FilterSize);
  }

  /// Makes accesses of \p Ranges with that intent call the runtime.
  void mark(const RangeSet &Ranges, abi::Intent Why);
  /// Clears the bit for \p Address, or if some part of \p Marked still needs it, sets an abi::Edge.
  /// Returns that part's page once the host has used the edge so often that it should take the
  /// page.
  ByteRange relax(std::uint64_t Address, abi::Intent Why, const RangeSet &Marked);
  /// Lets loops use \p Range without a call, until the next mark or launch.
  void setSafeRange(std::uint64_t Index, abi::Intent Why, ByteRange Range);
  void forgetSafeRanges();
  /// If not, no byte of \p Range is marked.
  bool mayHold(ByteRange Range, abi::Intent Why) const {
    auto BitsOf = [&](std::uint64_t Address) {
      return Table[(Address >> abi::FilterShift) % abi::FilterSize];
    };
    return Range.size() > 1U << abi::FilterShift ||
           (BitsOf(Range.Begin) | BitsOf(Range.End - 1)) & abi::filterBit(Why);
  }

private:
  std::uint8_t *Table = nullptr;
  /// The table covers one region of addresses and then repeats. These are the numbers of the
  /// regions in which anything has ever been marked.
  std::vector<std::uint64_t> Regions;
  bool HasSafeRanges = false, HasEdges = false;
};

} // namespace parloop::runtime

#endif
