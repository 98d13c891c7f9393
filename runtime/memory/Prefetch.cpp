// How a Residency moves more than it has been asked for, when that spares many small copies.
#include "runtime/memory/Residency.h"

namespace parloop::runtime {

/// What the host should get along with \p Ranges. Scattered rows count as one array.
RangeSet Residency::widen(const RangeSet &Ranges, Intent Why) {
  constexpr std::size_t MostHabits = 1024;
  constexpr ByteRange UserSpace = {0, 1ULL << 56};
  std::span<const ByteRange> Hit = tracked(Why).overlapping(Ranges.hull());
  if (Hit.empty())
    return {};
  const Segment &S = Layout.overlapping(Hit[0].intersect(Ranges.hull()))[0];
  const Block &Store = *S.Store;
  bool IsRead = Why == Intent::Read;
  if (Habits.size() > MostHabits)
    Habits.takeOldest();
  RangeSet Wider = Habits.use({Store.Packed ? 0 : S.Host.Begin, IsRead})
                       .widen(Ranges,
                              {.Limits = Store.Packed ? UserSpace : S.Host,
                               .Size = Store.Packed ? S.buffer().Size : S.Host.size(),
                               .Missing = tracked(Why),
                               .IsRead = IsRead,
                               .Round = IsRead ? Store.WrittenAt : Store.ArrivedAt},
                              MissCredit);
  if (!Store.Packed)
    return Wider | Ranges;
  std::vector<ByteRange> Rows;
  Layout.forEachPart(Wider, [&](const Segment &Other, ByteRange Part) {
    if (Other.Store.get() == &Store)
      Rows.push_back(Part);
  });
  return RangeSet(std::move(Rows)) | Ranges;
}

/// Launches may go through an array a few scattered bytes at a time, as a wavefront does. Once
/// their \p Pieces have cost as much as the rest of it would, returns that.
RangeSet Residency::anticipate(const RangeSet &Pieces) const {
  constexpr std::uint64_t FewPieces = 8, PieceCost = 2 << 10;
  RangeSet Rest;
  if (Pieces.count() <= FewPieces)
    return Rest;
  for (const Segment &S : Layout.overlapping(Pieces.hull())) {
    std::size_t Count = S.Store->Packed ? 0 : Pieces.overlapping(S.Host).size();
    if (Count <= FewPieces)
      continue;
    RangeSet Absent = RangeSet(S.Host) - Present;
    if ((S.Store->ScatteredPieces += Count) * PieceCost < Absent.bytes())
      continue;
    S.Store->ScatteredPieces = 0;
    if (Absent -= Pieces; !Absent.empty() && isReadable(Absent.hull()))
      Rest |= Absent;
  }
  return Rest;
}

/// A claim takes time in proportion to the number of ranges that are tracked, so freeing the
/// scattered rows of a graph one by one would take quadratic time. After many discards, each one
/// therefore also takes a fixed share of the ranges, up to as many bytes as take about as long to
/// copy as the set does to edit.
void Residency::shedFragments(std::uint64_t Near, const Cause &Reason) {
  constexpr std::uint64_t FewDiscards = 256, FewRanges = 2048, Share = 16, BytesPerRange = 64;
  if (++Discards <= FewDiscards || Present.count() <= FewRanges)
    return;
  std::size_t Count = Present.count() / Share, Behind = Present.overlapping({0, Near}).size();
  std::uint64_t Budget = Present.count() * BytesPerRange;
  std::vector<ByteRange> Shed;
  for (ByteRange Range :
       std::span(Present.begin() + std::min(Behind, Present.count() - Count), Count)) {
    if (Range.size() > Budget)
      continue;
    Budget -= Range.size();
    Shed.push_back(Range);
  }
  claim(RangeSet(std::move(Shed)) - kept(), Intent::Write, Reason);
}

void Residency::claimAround(const RangeSet &Ranges, Intent Why, const Cause &Reason) {
  if (!tracked(Why).overlaps(Ranges.hull()))
    return;
  if (Why == Intent::Discard) {
    claim(Ranges, Why, Reason);
    return shedFragments(Ranges.hull().End, Reason);
  }
  RangeSet Read = Why == Intent::Overwrite ? RangeSet() : widen(Ranges, Intent::Read);
  if (Why == Intent::Read)
    return claim(Read, Why, Reason);
  RangeSet Written = widen(Ranges, Intent::Write);
  if (Why == Intent::Overwrite)
    claim(Ranges, Why, Reason);
  if (!(Read - Written).empty())
    claim(Read | Written, Intent::Read, Reason);
  claim(Written, Intent::Write, Reason);
}

} // namespace parloop::runtime
