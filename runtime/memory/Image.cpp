#include "runtime/memory/Image.h"
#include "runtime/Errors.h"

namespace parloop::runtime {

using abi::AccessKind;

std::span<const Segment> Image::overlapping(ByteRange Host) const {
  return segmentsOverlapping(Segments, Host);
}

const Segment *Image::segmentOfBase(std::uint32_t Base) const {
  std::span<const Segment> Found = BaseHulls[Base].empty() && hasPagedBase(Plan)
                                       ? std::span(Segments)
                                       : overlapping(BaseHulls[Base]);
  return Found.empty() ? nullptr : Found.data();
}

/// Unlike a RangeSet, this leaves apart the ranges that merely touch.
static std::vector<ByteRange> mergeOverlapping(std::vector<ByteRange> Ranges) {
  std::ranges::sort(Ranges, {}, &ByteRange::Begin);
  std::vector<ByteRange> Merged;
  for (ByteRange Next : Ranges) {
    if (!Merged.empty() && Merged.back().overlaps(Next))
      Merged.back() = Merged.back().hull(Next);
    else if (!Next.empty())
      Merged.push_back(Next);
  }
  return Merged;
}

void Image::arrange(const Reach &Needed) {
  Segments.clear();
  BaseHulls.assign(Plan.Bases.size(), {});
  // Keeping no more of the host's alignment than accesses need puts a block from malloc at the
  // start of a buffer, where warps touch the fewest cache lines.
  std::uint64_t Alignment = 16;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    ByteRange &Hull = BaseHulls[Plan.Accesses[I].Base];
    Hull = Hull.hull(Needed.Extents[I].Hull);
    Alignment = std::max<std::uint64_t>(Alignment, Plan.Accesses[I].Alignment);
  }

  std::vector<ByteRange> Hulls;
  if (hasPagedBase(Plan)) {
    RangeSet Pages = RangeSet(BaseHulls).alignedTo(1U << abi::PageShift) | Needed.Pages;
    Data.pack(Pages);
    Hulls.assign(Pages.begin(), Pages.end());
  } else {
    Hulls = mergeOverlapping(BaseHulls);
    for (ByteRange Hull : Hulls)
      Data.place(Hull, Alignment);
  }
  // Only now, since making room for one may move another.
  for (ByteRange Hull : Hulls)
    Segments.emplace_back(Data.layout().overlapping(Hull)[0]).Host = Hull;
}

RangeSet Image::steering(const Reach &Needed) const {
  RangeSet Inputs;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (const abi::Access &A = Plan.Accesses[I]; A.Steering)
      Inputs |= isPaged(Plan, A) ? Needed.Pages : Needed.Extents[I].Cover;
  return Inputs;
}

void Image::uploadSteering(const Reach &Needed) {
  Data.upload(steering(Needed), {}, Needed.Certain, Used, cause());
}

void Image::uploadInputs(const Reach &Needed) {
  RangeSet Inputs;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    const abi::Access &A = Plan.Accesses[I];
    const Extent &Where = Needed.Extents[I];
    const RangeSet &Cover = isPaged(Plan, A) ? Needed.Pages : Where.Cover;
    if (A.Kind != AccessKind::Write)
      Inputs |= Cover;
    if (A.Kind == AccessKind::Read || Cover.empty())
      continue;
    (Where.Exact ? Exact : Inexact) |= Cover;
    if (!Where.Exact)
      Granule = std::min(Granule, A.Alignment);
  }
  Inexact -= Exact;
  Data.upload(Inputs, Inexact, Needed.Certain, Used, cause());
  AtRisk = (Exact | Inexact) & Data.stale();
}

void Image::takeSnapshot() {
  for (const Segment &S : Segments) {
    std::span<const ByteRange> Parts = AtRisk.overlapping(S.Host);
    if (Parts.empty())
      continue;
    ByteRange All = Parts.front().hull(Parts.back()).intersect(S.Host);
    Saved &Next = Snapshot.emplace_back(
        Saved{S.buffer(), All.Begin - S.Origin, All.size(), Target.Buffers.acquire(All.size())});
    Target.copy(*Next.Copy, 0, Next.From, Next.Offset, Next.Size);
  }
}

void Image::commit() { Data.noteWrites(Exact, Inexact, Granule, Used); }

bool Image::undo() {
  if (!AtRisk.empty() && Snapshot.empty())
    return false;
  for (const Saved &Old : Snapshot) {
    Target.copy(Old.From, Old.Offset, *Old.Copy, 0, Old.Size);
    Target.noteUnconfirmed();
  }
  Data.forget((Exact | Inexact) - AtRisk);
  return true;
}

void Image::writeBack() {
  try {
    Data.download((Exact | Inexact) - Data.kept(), /*KeepsTwins=*/false, cause());
  } catch (const DeviceError &Error) {
    if (!AtRisk.empty())
      throw Target.lostData(Error.Reason);
    Data.forget(Exact | Inexact);
    throw;
  }
}

} // namespace parloop::runtime
