// How a Residency takes more than the host has asked for, when that spares many small claims.
#include "runtime/memory/Residency.h"

namespace parloop::runtime {

/// A copy takes about as long to start as to carry 256 KiB. So a few claims take just what they
/// need, a scan doubles its step, and many scattered claims work up to that size.
ByteRange Residency::windowAround(ByteRange Range, Intent Why) const {
  constexpr std::uint64_t Line = 64, Large = 256 << 10, FewMisses = 64;
  std::span<const ByteRange> Hit = tracked(Why).overlapping(Range);
  if (Hit.empty())
    return {};
  if (Range.size() >= Large)
    return Range;

  std::span<const Segment> Around = Layout.overlapping(Range);
  ByteRange Limits = Around.front().Host.hull(Around.back().Host);
  ByteRange Window = Why == Intent::Read ? alignOutwards(Range, Line) : Range;
  if (Misses > FewMisses)
    Window = alignOutwards(Range, Line << std::min<std::uint64_t>((Misses - FewMisses) / 8, 12));
  // The host already has the bytes just before these, so it may be scanning upwards.
  if (Misses > 1 && Hit[0].Begin >= Range.Begin && Hit[0].Begin > Limits.Begin) {
    auto Before = tracked(Why).overlapping({Limits.Begin, Hit[0].Begin});
    std::uint64_t Passed = Hit[0].Begin - (Before.empty() ? Limits.Begin : Before.back().End);
    std::uint64_t Trusted = std::max(Range.size(), Line) << std::min<std::uint64_t>(Misses - 2, 30);
    Window.End = std::max(Window.End, Hit[0].Begin + std::min(Passed, Trusted));
  }
  return Window.intersect(Limits);
}

/// A download carries the short gaps between its pieces anyway, so the host may as well keep them.
static RangeSet withShortGaps(const RangeSet &Pieces) {
  constexpr std::uint64_t LongestGap = 32 << 10;
  std::vector<ByteRange> Joined;
  for (ByteRange Piece : Pieces) {
    if (!Joined.empty() && Piece.Begin - Joined.back().End <= LongestGap)
      Joined.back().End = Piece.End;
    else
      Joined.push_back(Piece);
  }
  return RangeSet(std::move(Joined));
}

/// A claim takes time in proportion to the number of ranges that are tracked, so freeing the
/// scattered rows of a graph one by one would take quadratic time. After many claims, each one
/// therefore also takes a fixed share of the ranges, up to as many bytes as take about as long to
/// copy as the set does to edit.
void Residency::shedFragments(std::uint64_t Near, Intent Why, const Cause &Reason) {
  constexpr std::uint64_t FewClaims = 256, FewRanges = 2048, Share = 16, BytesPerRange = 64;
  const RangeSet &Set = tracked(Why);
  if (Claims <= FewClaims || Set.count() <= FewRanges)
    return;
  std::size_t Count = Set.count() / Share, Behind = Set.overlapping({0, Near}).size();
  std::uint64_t Budget = Set.count() * BytesPerRange;
  std::vector<ByteRange> Shed;
  for (ByteRange Range : std::span(Set.begin() + std::min(Behind, Set.count() - Count), Count)) {
    if (Range.size() > Budget)
      continue;
    Budget -= Range.size();
    Shed.push_back(Range);
  }
  claim(RangeSet(std::move(Shed)) - kept(), Why == Intent::Read ? Why : Intent::Write, Reason);
}

void Residency::claimAround(const RangeSet &Ranges, Intent Why, const Cause &Reason) {
  if (!tracked(Why).overlaps(Ranges))
    return;
  ++Claims;
  if (Why == Intent::Discard) {
    claim(Ranges, Why, Reason);
  } else {
    ++Misses;
    std::vector<ByteRange> Each;
    for (ByteRange Range : Ranges)
      Each.push_back(windowAround(Range, Why));
    RangeSet Windows(std::move(Each));
    if (Why == Intent::Overwrite)
      claim(Ranges, Why, Reason);
    if (Windows.count() > 1)
      claim(withShortGaps(Windows & Stale), Intent::Read, Reason);
    claim(Windows, Why == Intent::Read ? Why : Intent::Write, Reason);
  }
  shedFragments(Ranges.hull().End, Why, Reason);
}

} // namespace parloop::runtime
