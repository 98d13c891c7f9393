#include "runtime/memory/Image.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime {

std::span<const Segment> Image::overlapping(ByteRange Host) const {
  return segmentsOverlapping(Segments, Host);
}

const Segment *Image::segmentOfBase(std::uint32_t Base) const {
  if (auto Found = segmentsOverlapping(Joined, BaseHulls[Base]); !Found.empty())
    return Found.data();
  std::span<const Segment> Found = BaseHulls[Base].empty() && hasPagedBase(Plan)
                                       ? std::span(Segments)
                                       : overlapping(BaseHulls[Base]);
  return Found.empty() ? nullptr : Found.data();
}

void Image::arrange(const Reach &Needed) {
  Segments.clear();
  Joined.clear();
  BaseHulls = hullsOfBases(Plan, Needed.Extents);
  std::vector<ByteRange> Hulls;
  if (hasPagedBase(Plan)) {
    RangeSet Pages(BaseHulls);
    for (const RangeSet &OfWindow : Needed.Pages)
      Pages |= OfWindow;
    Pages = Pages.alignedTo(1U << abi::PageShift);
    Data.pack(Pages);
    Hulls.assign(Pages.begin(), Pages.end());
  } else {
    Hulls = BaseHulls;
    if (Needed.Rows) {
      std::erase_if(Hulls, [&](ByteRange Hull) { return findMoved(Needed.Rows->Moved, Hull); });
      Hulls.insert(Hulls.end(), Needed.Rows->Entries.begin(), Needed.Rows->Entries.end());
    }
    Hulls = mergeOverlapping(std::move(Hulls));
    for (ByteRange Hull : Hulls)
      Data.place(Hull, alignmentOf(Plan));
  }
  if (Needed.Rows) {
    for (const MovedRows &Table : Needed.Rows->Moved) {
      Joined.push_back(Data.join(Table));
      for (const MovedRows::Run &Next : Table.Runs)
        Hulls.push_back(Next.Host);
    }
    std::ranges::sort(Hulls, {}, &ByteRange::Begin);
  }
  // Only now, since making room for one may move another.
  for (ByteRange Hull : Hulls)
    Segments.emplace_back(Data.layout().overlapping(Hull)[0]).Host = Hull;
}

void Image::uploadInputs(Traffic OfKernel) {
  Backup.clear();
  Moved = std::move(OfKernel);
  Data.upload(Moved.Inputs, Moved.Inexact, Moved.Certain, Used, cause());
  AtRisk = (Moved.Exact & Data.stale()) | (Moved.Inexact & Data.stale());
}

void Image::takeBackup() {
  for (const Segment &S : Segments) {
    std::span<const ByteRange> Parts = AtRisk.overlapping(S.Host);
    if (Parts.empty())
      continue;
    ByteRange All = Parts.front().hull(Parts.back()).intersect(S.Host);
    Saved &Next = Backup.emplace_back(
        Saved{S.buffer(), All.Begin - S.Origin, All.size(), Target.Buffers.acquire(All.size())});
    Target.copy(*Next.Copy, 0, Next.From, Next.Offset, Next.Size);
  }
}

void Image::commit() {
  Data.noteWrites(Moved.Exact, Moved.Inexact, Moved.Granule, Used, Moved.Written);
}

bool Image::undo() {
  if (!AtRisk.empty() && Backup.empty())
    return false;
  for (const Saved &Old : Backup) {
    Target.copy(Old.From, Old.Offset, *Old.Copy, 0, Old.Size);
    Target.noteUnconfirmed();
  }
  Data.forget(written() - AtRisk);
  return true;
}

void Image::writeBack() {
  try {
    Data.download(written() - Data.kept(), /*KeepsSnapshots=*/false, cause());
  } catch (const DeviceError &Error) {
    if (!AtRisk.empty())
      throw Target.lostData(Error.Reason);
    Data.forget(written());
    throw;
  }
}

} // namespace parloop::runtime
