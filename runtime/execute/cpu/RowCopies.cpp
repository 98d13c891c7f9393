#include "runtime/execute/cpu/RowCopies.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime::cpu {

/// Has the threads call \p Visit with each part of \p Host that is copied, and its places in the
/// new and the old copy. It allocates nothing.
void RowCopies::shareParts(const RangeSet &Host, auto Visit) const {
  constexpr std::uint64_t Piece = 256 << 10;
  for (const Copy &C : Copies) {
    ByteRange Seen = C.Of->seen();
    std::uint64_t Pieces = (Seen.size() + Piece - 1) / Piece;
    Launch.Threads.share(Launch.Sharers, Pieces, [&](unsigned, std::uint64_t Number) {
      ByteRange Own = {Seen.Begin + Number * Piece, Seen.Begin + (Number + 1) * Piece};
      auto Next = std::ranges::partition_point(
          C.Of->Runs, [&](const MovedRows::Run &R) { return R.seen().End <= Own.Begin; });
      for (; Next != C.Of->Runs.end() && Next->seen().Begin < Own.End; ++Next) {
        ByteRange Both = Own.intersect(Next->seen());
        Both = {Both.Begin - Next->Shift, Both.End - Next->Shift};
        for (ByteRange Range : Host.overlapping(Both)) {
          Range = Range.intersect(Both);
          std::uint64_t Offset = Range.Begin + Next->Shift - Seen.Begin;
          Visit(Range, C.New + Offset, C.Old + Offset);
        }
      }
    });
  }
}

RowCopies::RowCopies(Job &Launch, const RowPlaces &Rows)
    : Launch(Launch), Bases(Launch.Common.Bases, Launch.Common.Bases + Launch.Plan.Bases.size()) {
  const abi::Plan &Plan = Launch.Plan;
  Reach Needed = findReach(Plan, Launch.Found, UINT64_MAX, {}, &Rows);
  if (!Needed.Doubt.empty())
    throw Refusal{Needed.Doubt};
  Moved = {Plan, Needed};
  std::vector<ByteRange> BaseHulls = hullsOfBases(Plan, Launch.Found.Footprints);
  for (const MovedRows &Table : Rows.Moved) {
    ByteRange Seen = Table.seen(), Pages = alignOutwards(Seen, HostPageSize);
    Copy &C = Copies.emplace_back();
    C.Of = &Table;
    // Pages that are never touched cost nothing.
    C.New = C.Memory.reserve(2 * Pages.size()) + (Seen.Begin - Pages.Begin);
    C.Old = C.New + Pages.size();
    Launch.moveBases(Bases, BaseHulls, Seen, addressOf(C.New));
  }
  Launch.Common.Bases = Bases.data();
  shareParts(Moved.Inputs | Moved.Inexact, [&](ByteRange Host, char *New, char *) {
    if (Moved.Certain.contains(Host))
      copyBytes(New, pointerTo(Host.Begin), Host.size());
    else
      copyReadablePages(New, Host);
  });
  shareParts(Moved.Inexact,
             [](ByteRange Host, char *New, char *Old) { copyBytes(Old, New, Host.size()); });
}

void RowCopies::store() const {
  shareParts(Moved.Exact, [](ByteRange Host, char *New, char *) {
    copyBytes(pointerTo(Host.Begin), New, Host.size());
  });
  shareParts(Moved.Inexact, [this](ByteRange Host, char *New, char *Old) {
    storeChanges(pointerTo(Host.Begin), New, Old, Host.size(), Moved.Granule);
  });
}

} // namespace parloop::runtime::cpu
