#include "runtime/memory/RangeSet.h"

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

bool RangeSet::overlaps(const RangeSet &Other) const {
  if (Other.count() < count())
    return Other.overlaps(*this);
  return std::ranges::any_of(Ranges, [&](ByteRange Range) { return Other.overlaps(Range); });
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
    std::size_t Reach = 1;
    while (Reach < Rest.size() && Holds(Rest[Reach - 1]))
      Reach *= 2;
    auto End = Rest.begin() + static_cast<std::ptrdiff_t>(std::min(Reach, Rest.size()));
    return std::partition_point(Rest.begin(), End, Holds) - Rest.begin();
  };
  Rest = Rest.subspan(CountWhile([&](ByteRange R) { return R.End <= Range.Begin; }));
  return Rest.first(CountWhile([&](ByteRange R) { return R.Begin < Range.End; }));
}

RangeSet RangeSet::operator&(const RangeSet &Other) const {
  if (Other.count() < count())
    return Other & *this;
  RangeSet Result;
  std::span<const ByteRange> Ahead = Other.Ranges;
  for (ByteRange Range : Ranges)
    for (ByteRange Near : advanceTo(Ahead, Range))
      Result.Ranges.push_back(Near.intersect(Range));
  return Result;
}

/// Rebuilds only the stretch that changes, since the host takes single elements from long sets.
RangeSet &RangeSet::operator-=(const RangeSet &Other) {
  std::span<const ByteRange> Near = overlapping(Other.hull());
  if (Near.empty())
    return *this;
  std::ptrdiff_t First = Near.data() - Ranges.data(), Count = std::ssize(Near);
  RangeSet Rest;
  Rest.Ranges.assign(Near.begin(), Near.end());
  Rest = Rest - Other;
  if (std::ptrdiff_t More = std::ssize(Rest.Ranges) - Count; More > 0)
    Ranges.insert(Ranges.begin() + First, More, {});
  else
    Ranges.erase(Ranges.begin() + First, Ranges.begin() + First - More);
  std::ranges::copy(Rest.Ranges, Ranges.begin() + First);
  return *this;
}

RangeSet &RangeSet::operator|=(const RangeSet &Other) {
  if (Other.empty())
    return *this;
  if (Other.count() == 1 && contains(Other.Ranges[0]))
    return *this;
  std::vector<ByteRange> Merged(Ranges.size() + Other.Ranges.size());
  std::merge(begin(), end(), Other.begin(), Other.end(), Merged.begin(), beginsBefore);
  Ranges = std::move(Merged);
  coalesce();
  return *this;
}

RangeSet RangeSet::operator-(const RangeSet &Other) const {
  RangeSet Result;
  std::span<const ByteRange> Ahead = Other.Ranges;
  for (ByteRange Rest : Ranges) {
    for (ByteRange Hole : advanceTo(Ahead, Rest)) {
      if (Rest.Begin < Hole.Begin)
        Result.Ranges.push_back({Rest.Begin, Hole.Begin});
      Rest.Begin = Hole.End;
    }
    if (!Rest.empty())
      Result.Ranges.push_back(Rest);
  }
  return Result;
}

RangeSet RangeSet::alignedTo(std::uint64_t Alignment) const {
  RangeSet Result = *this;
  for (ByteRange &Range : Result.Ranges)
    Range = alignOutwards(Range, Alignment);
  Result.coalesce();
  return Result;
}

} // namespace parloop::runtime
