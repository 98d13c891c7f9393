#include "runtime/memory/MovedRows.h"

namespace parloop::runtime {

const MovedRows *findMoved(std::span<const MovedRows> Tables, ByteRange Seen) {
  auto Found = std::ranges::find_if(Tables, [&](auto &Own) { return Own.seen().overlaps(Seen); });
  return Found == Tables.end() ? nullptr : &*Found;
}

RangeSet onHost(std::span<const MovedRows> Tables, RangeSet Seen) {
  const MovedRows *Table = findMoved(Tables, Seen.hull());
  if (!Table)
    return Seen;
  std::vector<ByteRange> Host;
  for (const MovedRows::Run &Next : Table->Runs)
    for (ByteRange Range : Seen.overlapping(Next.seen())) {
      Range = Range.intersect({Next.seen().Begin, Next.seen().End - Table->Slack});
      Host.push_back({Range.Begin - Next.Shift, Range.End - Next.Shift});
    }
  return RangeSet(std::move(Host));
}

} // namespace parloop::runtime
