#include "runtime/memory/RangeSet.h"

namespace parloop::runtime {

static bool beginsBefore(ByteRange A, ByteRange B) { return A.Begin < B.Begin; }

RangeSet::RangeSet(std::vector<ByteRange> Unordered) : Ranges(std::move(Unordered)) {
  std::sort(Ranges.begin(), Ranges.end(), beginsBefore);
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

RangeSet &RangeSet::operator|=(const RangeSet &Other) {
  if (Other.empty())
    return *this;
  std::vector<ByteRange> Merged(Ranges.size() + Other.Ranges.size());
  std::merge(begin(), end(), Other.begin(), Other.end(), Merged.begin(), beginsBefore);
  Ranges = std::move(Merged);
  coalesce();
  return *this;
}

RangeSet RangeSet::operator-(const RangeSet &Other) const {
  RangeSet Result;
  for (ByteRange Rest : Ranges) {
    for (ByteRange Hole : Other.overlapping(Rest)) {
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
