#ifndef PARLOOP_RUNTIME_SUPPORT_RANGESET_H
#define PARLOOP_RUNTIME_SUPPORT_RANGESET_H

#include "runtime/support/ByteRange.h"

#include <span>
#include <vector>

namespace parloop::runtime {

/// A set of addresses, as ascending ranges that neither overlap nor touch.
class RangeSet {
public:
  RangeSet() = default;
  explicit RangeSet(std::vector<ByteRange> Unordered);
  RangeSet(ByteRange Only) : RangeSet(std::vector{Only}) {}

  auto begin() const { return Ranges.begin(); }
  auto end() const { return Ranges.end(); }
  bool empty() const { return Ranges.empty(); }
  std::size_t count() const { return Ranges.size(); }
  std::uint64_t bytes() const;
  ByteRange hull() const { return empty() ? ByteRange() : Ranges.front().hull(Ranges.back()); }

  /// The members that overlap \p Range, whole.
  std::span<const ByteRange> overlapping(ByteRange Range) const;
  bool overlaps(ByteRange Range) const { return !overlapping(Range).empty(); }
  bool overlaps(const RangeSet &Other) const;
  bool contains(ByteRange Range) const;
  /// The widest range that holds \p Address and no member; empty if there is none.
  ByteRange gapAround(std::uint64_t Address) const;

  RangeSet &operator|=(const RangeSet &Other);
  friend RangeSet operator|(RangeSet A, const RangeSet &B) {
    A |= B;
    return A;
  }
  RangeSet operator-(const RangeSet &Other) const;
  RangeSet operator&(const RangeSet &Other) const;
  RangeSet &operator-=(const RangeSet &Other);
  bool operator==(const RangeSet &) const = default;

  /// Widens every range to multiples of \p Alignment.
  RangeSet alignedTo(std::uint64_t Alignment) const;

private:
  void coalesce();
  void replace(std::span<const ByteRange> Old, std::vector<ByteRange> New);

  std::vector<ByteRange> Ranges;
};

/// Widens a range to multiples of \p Alignment, a power of two.
inline ByteRange alignOutwards(ByteRange Range, std::uint64_t Alignment) {
  return Range.empty()
             ? Range
             : ByteRange{Range.Begin & -Alignment, (Range.End + Alignment - 1) & -Alignment};
}

} // namespace parloop::runtime

#endif
