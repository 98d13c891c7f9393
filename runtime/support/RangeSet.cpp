#include "runtime/support/RangeSet.h"

namespace parloop::runtime {

static bool beginsBefore(ByteRange A, ByteRange B) { return A.Begin < B.Begin; }

RangeSet::RangeSet(std::vector<ByteRange> Unordered) : Ranges(std::move(Unordered)) {
  if (!std::ranges::is_sorted(Ranges, {}, &ByteRange::Begin))
    std::ranges::sort(Ranges, {}, &ByteRange::Begin);
  coalesce();
}

void RangeSet::coalesce() {
  std::size_t Count = 0;
  for (ByteRange Next : Ranges) {
    if (Next.empty())
      continue;
    if (Count != 0 && Next.Begin <= Ranges[Count - 1].End)
      Ranges[Count - 1] = Ranges[Count - 1].hull(Next);
    else
      Ranges[Count++] = Next;
  }
  Ranges.resize(Count);
}

std::uint64_t RangeSet::bytes() const {
  std::uint64_t Total = 0;
  for (ByteRange Range : Ranges)
    Total += Range.size();
  return Total;
}

std::span<const ByteRange> RangeSet::overlapping(ByteRange Range) const {
  if (Range.empty())
    return {};
  auto First = std::partition_point(begin(), end(), [&](auto R) { return R.End <= Range.Begin; });
  return {First, std::partition_point(First, end(), [&](auto R) { return R.Begin < Range.End; })};
}

bool RangeSet::contains(ByteRange Range) const {
  std::span<const ByteRange> Near = overlapping(Range);
  return Range.empty() || (!Near.empty() && Near[0].contains(Range));
}

ByteRange RangeSet::gapAround(std::uint64_t Address) const {
  auto Next = std::partition_point(begin(), end(), [&](auto R) { return R.End <= Address; });
  if (Next != end() && Next->Begin <= Address)
    return {};
  return {Next == begin() ? 0 : Next[-1].End, Next == end() ? UINT64_MAX : Next->Begin};
}

/// Drops from \p Rest what lies before \p Range, and returns what overlaps it. It gallops, so that
/// going through two long sets together takes linear time.
static std::span<const ByteRange> advanceTo(std::span<const ByteRange> &Rest, ByteRange Range) {
  auto CountWhile = [&](auto Holds) {
    std::size_t Known = 0, Reach = 1;
    for (; Reach <= Rest.size() && Holds(Rest[Reach - 1]); Reach *= 2)
      Known = Reach;
    auto Unknown = Rest.first(std::min(Reach - 1, Rest.size())).subspan(Known);
    return Known + (std::ranges::partition_point(Unknown, Holds) - Unknown.begin());
  };
  Rest = Rest.subspan(CountWhile([&](ByteRange R) { return R.End <= Range.Begin; }));
  return Rest.first(CountWhile([&](ByteRange R) { return R.Begin < Range.End; }));
}

bool RangeSet::overlaps(const RangeSet &Other) const {
  if (Other.count() < count())
    return Other.overlaps(*this);
  std::span<const ByteRange> Ahead = Other.overlapping(hull());
  return !Ahead.empty() &&
         std::ranges::any_of(Ranges, [&](ByteRange R) { return !advanceTo(Ahead, R).empty(); });
}

RangeSet RangeSet::operator&(const RangeSet &Other) const {
  if (Other.count() < count())
    return Other & *this;
  RangeSet Result;
  std::span<const ByteRange> Ahead = Other.overlapping(hull());
  if (Ahead.empty())
    return Result;
  Result.Ranges.reserve(std::max(count(), Ahead.size()));
  for (ByteRange Range : Ranges)
    for (ByteRange Near : advanceTo(Ahead, Range))
      Result.Ranges.push_back(Near.intersect(Range));
  return Result;
}

static std::vector<ByteRange> subtract(std::span<const ByteRange> Ranges,
                                       std::span<const ByteRange> Holes) {
  if (Holes.empty())
    return {Ranges.begin(), Ranges.end()};
  std::vector<ByteRange> Left;
  if (std::ranges::equal(Ranges, Holes))
    return Left;
  for (ByteRange Rest : Ranges) {
    for (ByteRange Hole : advanceTo(Holes, Rest)) {
      if (Rest.Begin < Hole.Begin)
        Left.push_back({Rest.Begin, Hole.Begin});
      Rest.Begin = Hole.End;
    }
    if (!Rest.empty())
      Left.push_back(Rest);
  }
  return Left;
}

RangeSet RangeSet::operator-(const RangeSet &Other) const {
  RangeSet Result;
  Result.Ranges = subtract(Ranges, Other.overlapping(hull()));
  return Result;
}

/// Changes rebuild only one stretch, since the host takes single elements from long sets.
void RangeSet::replace(std::span<const ByteRange> Old, std::vector<ByteRange> New) {
  if (Old.size() == count()) {
    Ranges = std::move(New);
    return;
  }
  std::ptrdiff_t First = Old.data() - Ranges.data();
  if (std::ptrdiff_t More = std::ssize(New) - std::ssize(Old); More > 0)
    Ranges.insert(Ranges.begin() + First, More, {});
  else
    Ranges.erase(Ranges.begin() + First, Ranges.begin() + First - More);
  std::ranges::copy(New, Ranges.begin() + First);
}

RangeSet &RangeSet::operator-=(const RangeSet &Other) {
  if (std::span<const ByteRange> Near = overlapping(Other.hull()); !Near.empty())
    replace(Near, subtract(Near, Other.Ranges));
  return *this;
}

RangeSet &RangeSet::operator|=(const RangeSet &Other) {
  ByteRange Hull = Other.hull();
  if (contains(Hull))
    return *this;
  // Those that merely touch it are joined too.
  auto First = std::partition_point(begin(), end(), [&](auto R) { return R.End < Hull.Begin; });
  auto Last = std::partition_point(First, end(), [&](auto R) { return R.Begin <= Hull.End; });
  RangeSet Merged;
  Merged.Ranges.reserve(Last - First + Other.count());
  std::merge(First, Last, Other.begin(), Other.end(), std::back_inserter(Merged.Ranges),
             beginsBefore);
  Merged.coalesce();
  replace({First, Last}, std::move(Merged.Ranges));
  return *this;
}

RangeSet RangeSet::alignedTo(std::uint64_t Alignment) const {
  RangeSet Result = *this;
  for (ByteRange &Range : Result.Ranges)
    Range = alignOutwards(Range, Alignment);
  Result.coalesce();
  return Result;
}

} // namespace parloop::runtime
