#include "runtime/memory/Image.h"
#include "runtime/Errors.h"
#include "runtime/memory/Strided.h"

#include <atomic>

namespace parloop::runtime {

using abi::AccessKind;

std::span<const Image::Segment> Image::overlapping(ByteRange Host) const {
  if (Host.empty())
    return {};
  auto First = std::partition_point(Segments.begin(), Segments.end(),
                                    [&](const Segment &S) { return S.Host.End <= Host.Begin; });
  return {First, std::partition_point(First, Segments.end(),
                                      [&](const Segment &S) { return S.Host.Begin < Host.End; })};
}

const Image::Segment *Image::segmentOfBase(std::uint32_t Base) const {
  std::span<const Segment> Found = PackedSize != 0 && BaseHulls[Base].empty()
                                       ? std::span(Segments)
                                       : overlapping(BaseHulls[Base]);
  return Found.empty() ? nullptr : Found.data();
}

void Image::arrange(const Reach &Needed) {
  BaseHulls.assign(Plan.Bases.size(), {});
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    ByteRange &Hull = BaseHulls[Plan.Accesses[I].Base];
    Hull = Hull.hull(Needed.Extents[I].Hull);
  }
  if (hasPagedBase(Plan))
    arrangePacked(RangeSet(BaseHulls).alignedTo(1U << abi::PageShift) | Needed.Pages);
  else
    arrangeApart(BaseHulls);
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

void Image::arrangeApart(std::vector<ByteRange> Hulls) {
  Hulls = mergeOverlapping(std::move(Hulls));
  std::vector<Lease> Kept(Hulls.size());
  for (std::size_t Old = 0; Old < Segments.size(); ++Old) {
    if (auto Same = std::ranges::find(Hulls, Segments[Old].Host); Same != Hulls.end())
      Kept[Same - Hulls.begin()] = std::move(Leases[Old]);
    else
      Present = Present - Segments[Old].Host;
  }
  Leases = std::move(Kept);
  Segments.clear();

  // Keeping no more of the host's alignment than accesses need puts a block from malloc at the
  // start of a buffer, where warps touch the fewest cache lines.
  std::uint64_t Alignment = 16;
  for (const abi::Access &A : Plan.Accesses)
    Alignment = std::max<std::uint64_t>(Alignment, A.Alignment);
  for (std::size_t I = 0; I < Hulls.size(); ++I) {
    ByteRange Room = alignOutwards(Hulls[I], Alignment);
    if (!Leases[I])
      Leases[I] = Target.Buffers.acquire(Room.size());
    Segments.push_back({Hulls[I], *Leases[I], Room.Begin});
  }
}

void Image::arrangePacked(const RangeSet &Hulls) {
  if (std::ranges::equal(Hulls, Segments, {}, {}, &Segment::Host))
    return;
  Segments.clear();
  Leases.clear();
  Present = {};
  Leases.push_back(Target.Buffers.acquire(Hulls.bytes()));
  PackedSize = 0;
  for (ByteRange Hull : Hulls) {
    Segments.push_back({Hull, *Leases[0], Hull.Begin - PackedSize});
    PackedSize += Hull.size();
  }
}

Transfer Image::route(const RangeSet &Ranges, bool SpanGaps) const {
  Transfer Result(SpanGaps);
  for (ByteRange Range : Ranges) {
    for (const Segment &S : overlapping(Range)) {
      ByteRange Part = Range.intersect(S.Host);
      Result.add(Part, S.Memory, Part.Begin - S.Origin);
    }
  }
  return Result;
}

void Image::forEachTwin(ByteRange Host, auto Visit) const {
  for (const ByteRange &Range : Twinned.overlapping(Host)) {
    ByteRange Part = Range.intersect(Host);
    Visit(Part, Twins[Twinned.indexOf(Range)] + (Part.Begin - Range.Begin));
  }
}

void Image::upload(const RangeSet &Ranges, const RangeSet &Certain) {
  Stopwatch Timer(Used.Timed, Used.ToDeviceSeconds);
  Transfer Route = route(Ranges, Present.empty());
  Target.Copies.upload(Route, [&](ByteRange Host, char *Staged) {
    if (auto Near = Certain.overlapping(Host); !Near.empty() && Near[0].contains(Host))
      copyBytes(Staged, pointerTo(Host.Begin), Host.size());
    else if (!copyIfReadable(Staged, Host))
      throw Refusal{"memory that it may reach was unmapped during the launch"};
    // Not from the host again, where another thread may be changing the bytes that it owns.
    forEachTwin(Host, [&](ByteRange Part, char *Twin) {
      copyBytes(Twin, Staged + (Part.Begin - Host.Begin), Part.size());
    });
  });
  Used.BytesToDevice += Route.bytes();
  Present |= Ranges;
}

void Image::uploadSteering(const Reach &Needed) {
  RangeSet Inputs;
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I)
    if (const abi::Access &A = Plan.Accesses[I]; A.Steering)
      Inputs |= isPaged(Plan, A) ? Needed.Pages : Needed.Extents[I].Cover;
  upload(Inputs - Present, Needed.Certain);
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
    Written |= Cover;
    Granule = std::min(Granule, A.Alignment);
    if (!Where.Exact)
      Twinned |= Cover;
    else if (Where.Exact->Dimensions.empty())
      Overwritten |= Where.Hull;
    else
      Strided.push_back(Where.Exact);
  }

  Twinned = Twinned - Overwritten;
  char *Next = Target.Twins.reserve(Twinned.bytes());
  for (ByteRange Range : Twinned)
    Twins.push_back(std::exchange(Next, Next + Range.size()));
  upload((Inputs - Present) | Twinned, Needed.Certain);
}

void Image::writeBack() {
  Stopwatch Timer(Used.Timed, Used.ToHostSeconds);
  Transfer Route = route(Written, true);
  std::atomic<bool> Stored = false;
  auto Store = [&](ByteRange Host, char *Staged) {
    Stored = true;
    for (ByteRange Range : Overwritten.overlapping(Host)) {
      ByteRange Part = Range.intersect(Host);
      copyBytes(pointerTo(Part.Begin), Staged + (Part.Begin - Host.Begin), Part.size());
    }
    for (const Footprint *Runs : Strided)
      storeRuns(*Runs, Host, Staged);
    forEachTwin(Host, [&](ByteRange Part, const char *Twin) {
      storeChanges(pointerTo(Part.Begin), Staged + (Part.Begin - Host.Begin), Twin, Part.size(),
                   Granule);
    });
  };
  auto StopIfStored = [&](std::string_view Cause) {
    if (Stored)
      throw FatalError{concat(Plan.File, ":", Plan.Line, ": error: ", Target.Label,
                              " failed after part of the loop's results were stored: ", Cause)};
  };
  try {
    Target.Copies.download(Route, Store);
  } catch (const DeviceError &Error) {
    StopIfStored(Error.Reason);
    throw;
  } catch (const std::exception &Error) {
    StopIfStored(Error.what());
    throw;
  }
  Used.BytesToHost += Route.bytes();
}

} // namespace parloop::runtime
