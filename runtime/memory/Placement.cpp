#include "runtime/memory/Placement.h"
#include "runtime/support/Errors.h"

#include <set>

namespace parloop::runtime {

Block::~Block() {
  SnapshotMemory.trim();
  if (SnapshotMemory.size() > Home.SpareSnapshot.size())
    SnapshotMemory.swap(Home.SpareSnapshot);
}

char *Block::snapshot() {
  if (Snapshot)
    return Snapshot;
  if (Home.SpareSnapshot.size() >= (*Memory).Size)
    SnapshotMemory.swap(Home.SpareSnapshot);
  return Snapshot = SnapshotMemory.reserve((*Memory).Size);
}

std::span<const Segment> segmentsOverlapping(std::span<const Segment> Ascending, ByteRange Host) {
  if (Host.empty())
    return {};
  auto First = std::partition_point(Ascending.begin(), Ascending.end(),
                                    [&](const Segment &S) { return S.Host.End <= Host.Begin; });
  return {First, std::partition_point(First, Ascending.end(),
                                      [&](const Segment &S) { return S.Host.Begin < Host.End; })};
}

/// The number of buffers is limited, since a program may launch on ever new slices of one array.
std::shared_ptr<Block> Placement::allocate(Accelerator &Home, std::uint64_t Size,
                                           bool Packed) const {
  constexpr std::size_t MostBuffers = 2048;
  if (Home.Buffers.leasedCount() >= MostBuffers)
    throw DeviceError{"too many buffers are in use", true};
  return std::make_shared<Block>(Home, Size, Packed);
}

/// Each old segment that a new one overlaps must lie within it.
void Placement::replace(Accelerator &Home, std::vector<Segment> New, Contents Kept) {
  std::vector<ByteRange> Covered;
  bool Moves = false;
  for (const Segment &To : New) {
    Covered.push_back(To.Host);
    for (const Segment &From : overlapping(To.Host)) {
      Moves = true;
      To.Store->Granule = std::min(To.Store->Granule, From.Store->Granule);
      if (From.Store->Writer)
        To.Store->Writer = From.Store->Writer;
      if (auto Held = Kept.Present.overlapping(From.Host); !Held.empty()) {
        ByteRange All = Held.front().hull(Held.back()).intersect(From.Host);
        Home.copy(To.buffer(), All.Begin - To.Origin, From.buffer(), All.Begin - From.Origin,
                  All.size());
        Home.noteUnconfirmed();
      }
      for (ByteRange Range : Kept.Snapshotted.overlapping(From.Host)) {
        Range = Range.intersect(From.Host);
        copyBytes(To.Store->snapshot() + (Range.Begin - To.Origin),
                  From.Store->snapshot() + (Range.Begin - From.Origin), Range.size());
      }
    }
  }
  RangeSet Replaced(std::move(Covered));
  std::vector<Segment> Merged(Segments.size() + New.size());
  std::erase_if(Segments, [&](const Segment &S) { return Replaced.overlaps(S.Host); });
  Merged.erase(std::merge(std::move_iterator(Segments.begin()), std::move_iterator(Segments.end()),
                          New.begin(), New.end(), Merged.begin(),
                          [](auto &&A, auto &&B) { return A.Host.Begin < B.Host.Begin; }),
               Merged.end());
  Segments = std::move(Merged);
  Version += Moves;
}

void Placement::place(Accelerator &Home, ByteRange Hull, std::uint64_t Alignment, Contents Kept) {
  std::span<const Segment> Old = overlapping(Hull);
  if (Old.size() == 1 && Old[0].Origin % Alignment == 0) {
    Segment &Only = Segments[Old.data() - Segments.data()];
    // Buffers have room to spare, so an array that keeps growing seldom moves.
    ByteRange Room =
        Only.Store->Packed ? Only.Host : ByteRange{Only.Origin, Only.Origin + Only.buffer().Size};
    if (Room.contains(alignOutwards(Hull, Alignment))) {
      Only.Host = Only.Host.hull(Hull);
      return;
    }
  }
  for (const Segment &S : Old)
    Hull = Hull.hull(S.Host);
  ByteRange Room = alignOutwards(Hull, Alignment);
  // What has grown once is likely to grow again, and a driver's allocations are slow.
  std::uint64_t Spare = Old.empty() ? 0 : std::clamp<std::uint64_t>(Room.size(), 1 << 20, 64 << 20);
  const DeviceInfo &Info = Home.Driver->Info;
  if (Home.Buffers.leasedBytes() + Room.size() + Spare >
      std::min(Info.MemoryBytes / 2, Info.MaxAllocation))
    Spare = 0;
  replace(Home, {{Hull, allocate(Home, Room.size() + Spare, /*Packed=*/false), Room.Begin}}, Kept);
}

void Placement::pack(Accelerator &Home, RangeSet Pages, Contents Kept) {
  const Block *Common = nullptr;
  if (std::ranges::all_of(Pages, [&](ByteRange Run) {
        std::span<const Segment> Old = overlapping(Run);
        if (Old.size() != 1 || !Old[0].Store->Packed || !Old[0].Host.contains(Run) ||
            Old[0].Origin % HostPageSize != 0)
          return false;
        Common = Common ? Common : Old[0].Store.get();
        return Common == Old[0].Store.get();
      }))
    return;

  // Whole blocks are taken in, or loops that share some rows would keep taking them from each
  // other.
  for (RangeSet Before; Before != Pages;) {
    Before = Pages;
    std::set<const Block *> Reached;
    forEachPart(Pages, [&](const Segment &S, ByteRange) { Reached.insert(S.Store.get()); });
    std::vector<ByteRange> More;
    for (const Segment &S : Segments)
      if (Reached.contains(S.Store.get()))
        More.push_back(alignOutwards(S.Host, HostPageSize));
    Pages |= RangeSet(std::move(More));
  }
  std::shared_ptr<Block> Store = allocate(Home, Pages.bytes(), /*Packed=*/true);
  std::vector<Segment> New;
  std::uint64_t Offset = 0;
  for (ByteRange Run : Pages)
    New.push_back({Run, Store, Run.Begin - std::exchange(Offset, Offset + Run.size())});
  replace(Home, std::move(New), Kept);
}

/// Cuts in two each segment in which one of the ascending \p New begins or ends.
void Placement::cutAt(const std::vector<Segment> &New) {
  std::vector<Segment> Pieces;
  for (Segment Rest : Segments) {
    for (const Segment &Other : segmentsOverlapping(New, Rest.Host))
      for (std::uint64_t Cut : {Other.Host.Begin, Other.Host.End})
        if (Rest.Host.Begin < Cut && Cut < Rest.Host.End) {
          Pieces.emplace_back(Rest).Host.End = Cut;
          Rest.Host.Begin = Cut;
        }
    Pieces.push_back(std::move(Rest));
  }
  Segments = std::move(Pieces);
}

Segment Placement::join(Accelerator &Home, const MovedRows &Rows, Contents Kept) {
  constexpr std::uint64_t Alignment = 16;
  Segment Whole = {Rows.seen(), nullptr};
  if (std::ranges::all_of(Rows.Runs, [&](const MovedRows::Run &Next) {
        std::span<const Segment> Old = overlapping(Next.Host);
        if (Old.size() != 1 || !Old[0].Host.contains(Next.Host))
          return false;
        if (!Whole.Store)
          Whole = {Whole.Host, Old[0].Store, Old[0].Origin + Next.Shift};
        return Old[0].Store == Whole.Store && Old[0].Origin + Next.Shift == Whole.Origin &&
               Whole.Origin % Alignment == 0;
      }))
    return Whole;

  ByteRange Room = alignOutwards(Whole.Host, Alignment);
  Whole = {Whole.Host, allocate(Home, Room.size(), /*Packed=*/true), Room.Begin};
  std::vector<Segment> New;
  for (const MovedRows::Run &Next : Rows.Runs)
    New.push_back({Next.Host, Whole.Store, Whole.Origin - Next.Shift});
  std::ranges::sort(New, {}, [](const Segment &S) { return S.Host.Begin; });
  cutAt(New);
  replace(Home, std::move(New), Kept);
  return Whole;
}

void Placement::prune(ByteRange Near, const RangeSet &Present) {
  std::span<const Segment> Suspects = overlapping(Near);
  if (Suspects.empty())
    return;
  auto First = Segments.begin() + (Suspects.data() - Segments.data());
  auto Empty = std::ranges::remove_if(First, First + Suspects.size(), [&](const Segment &S) {
    return !Present.overlaps(S.Host) && !S.Store->IsReserved;
  });
  Version += !Empty.empty();
  Segments.erase(Empty.begin(), Empty.end());
}

void Placement::dropReserved() {
  Version += std::erase_if(Segments, [](const Segment &S) { return S.Store->IsReserved; });
}

void Placement::clear() {
  Segments.clear();
  ++Version;
}

} // namespace parloop::runtime
