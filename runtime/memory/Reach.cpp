#include "runtime/memory/Reach.h"
#include "runtime/check/Reasons.h"
#include "runtime/memory/Inputs.h"
#include "runtime/memory/Strided.h"
#include "runtime/support/HostMemory.h"

#include <utility>

namespace parloop::runtime {

/// Whether a window is likely to cost less than copying the hull.
static bool isFarTooWide(const Footprint &Print, const abi::Access &A, std::uint64_t Iterations) {
  constexpr std::uint64_t AlwaysCheap = 4 << 20, Waste = 256;
  return !Print.Exact && Print.Hull.size() > AlwaysCheap &&
         Print.Hull.size() / Waste / A.Size > Iterations;
}

static const Footprint &withTwins(const Findings &Found, std::size_t Access) {
  const Footprint &Own = Found.Footprints[Access];
  return Own.Twins ? *Own.Twins : Own;
}

/// What \p Access covers with the exact ones of its kind and base that lie beside it, as the
/// members of a record or alternate rows do. Apart, each would be a long list of runs.
static Footprint withNeighbours(const abi::Plan &Plan, const Findings &Found, std::size_t Access) {
  Footprint Joined = withTwins(Found, Access);
  for (bool Grew = true; std::exchange(Grew, false);)
    for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
      const Footprint &Next = withTwins(Found, I);
      if (Plan.Accesses[I].Kind != Plan.Accesses[Access].Kind || !Next.Exact ||
          Plan.Accesses[I].Base != Plan.Accesses[Access].Base ||
          Next.Dimensions != Joined.Dimensions)
        continue;
      ByteRange Own = {Joined.Hull.Begin, Joined.Hull.Begin + Joined.Run};
      ByteRange Other = {Next.Hull.Begin, Next.Hull.Begin + Next.Run};
      if (Other.Begin > Own.End || Own.Begin > Other.End || Own.contains(Other))
        continue;
      Joined.Run = Own.hull(Other).size();
      Joined.Hull = Joined.Hull.hull(Next.Hull);
      Joined.Members.push_back(I);
      Joined.Members.insert(Joined.Members.end(), Next.Members.begin(), Next.Members.end());
      Grew = true;
    }
  return Joined;
}

/// The pages that lie wholly in \p Ranges.
static RangeSet innerPages(const RangeSet &Ranges) {
  std::vector<ByteRange> Pages;
  for (ByteRange Range : Ranges)
    Pages.push_back({(Range.Begin + HostPageSize - 1) & -HostPageSize, Range.End & -HostPageSize});
  return RangeSet(std::move(Pages));
}

Reach findReach(const abi::Plan &Plan, const Findings &Found, std::uint64_t Iterations,
                const RangeSet &Present, const RowPlaces *Rows) {
  Reach Result;
  Result.Rows = Rows;
  Result.Independent = Found.Independent;
  auto OnHost = [Rows](RangeSet Seen) {
    return Rows ? onHost(Rows->Moved, std::move(Seen)) : Seen;
  };
  Result.Extents.resize(Plan.Accesses.size());
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    const Footprint &Alone = withTwins(Found, I);
    if (!Alone.Bounded || Alone.Hull.empty() || isPaged(Plan, Plan.Accesses[I]))
      continue;
    bool Writes = Plan.Accesses[I].Kind != abi::AccessKind::Read;
    bool HasGaps = Alone.Exact && !Alone.Dimensions.empty() &&
                   (Writes || Alone.Dimensions[0].Stride >= Alone.Run + HostPageSize);
    Footprint Joined = HasGaps ? withNeighbours(Plan, Found, I) : Footprint();
    const Footprint &Print = HasGaps ? Joined : Alone;
    std::optional<RangeSet> Runs = Print.Exact ? coverRuns(Print) : std::nullopt;
    bool IsCertain = Runs && !Found.MayExit && !Plan.Search;
    RangeSet Cover = OnHost(Runs ? std::move(*Runs) : Print.Hull);
    // A short gap between rows that move may end in a page that is never touched.
    if (IsCertain)
      Result.Certain |= Rows && findMoved(Rows->Moved, Print.Hull) ? innerPages(Cover)
                                                                   : Cover.alignedTo(HostPageSize);
    // An atomic needs a snapshot, which shows what the kernel has added.
    if (std::optional<RangeSet> Written = Print.Exact && Writes ? listRuns(Print) : std::nullopt)
      Result.Extents[I] = {.Hull = Print.Hull,
                           .Cover = OnHost(std::move(*Written)),
                           .Exact = !Plan.Accesses[I].IsAtomic,
                           .Partners = Print.Members};
    else
      Result.Extents[I] = {Print.Hull, std::move(Cover)};
  }

  RangeSet Readable = Result.Certain;
  auto ProveReadable = [&](const RangeSet &Ranges) {
    RangeSet Unproved = (Ranges - Readable - Present).alignedTo(HostPageSize);
    if (!std::ranges::all_of(Unproved, isReadable))
      return false;
    Readable |= Unproved;
    return true;
  };
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    const abi::Access &A = Plan.Accesses[I];
    const Footprint &Print = withTwins(Found, I);
    Extent &Where = Result.Extents[I];
    bool Uploaded = !Where.Exact || A.Kind != abi::AccessKind::Write;
    std::string Doubt;
    if (!Print.Bounded || isPaged(Plan, A) ||
        (Plan.hasInspector() && isFarTooWide(Print, A, Iterations)))
      Doubt = explainUnbounded(A);
    else if (Uploaded && !ProveReadable(Where.Cover))
      Doubt = explainUnreadable(A);
    else
      continue;
    Where = {};
    Where.IsOpen = true;
    if (Result.Doubt.empty())
      Result.Doubt = std::move(Doubt);
  }
  for (const Conflict &C : Found.Conflicts)
    if (!C.IsCell)
      Result.Extents[C.First].MayConflict = Result.Extents[C.Second].MayConflict = true;
  return Result;
}

const RangeSet &Reach::coverOf(const abi::Plan &Plan, std::size_t Access) const {
  const abi::Access &A = Plan.Accesses[Access];
  return isPaged(Plan, A) ? Pages[A.Window] : Extents[Access].Cover;
}

Classes classesOf(const abi::Plan &Plan, std::size_t Access) {
  const std::vector<abi::NativeAccess> &Traits = Plan.Native.Accesses;
  bool IsKnown = Access < Traits.size() && Traits[Access].Class != abi::AliasClass::Any;
  return IsKnown ? 1U << static_cast<unsigned>(Traits[Access].Class) : AllClasses;
}

Traffic::Traffic(const abi::Plan &Plan, const Reach &Needed)
    : Inputs(findInputs(Plan, Needed)), Written(0), Certain(Needed.Certain) {
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    const abi::Access &A = Plan.Accesses[I];
    const Extent &Where = Needed.Extents[I];
    const RangeSet &Cover = Needed.coverOf(Plan, I);
    if (A.Kind == abi::AccessKind::Read || Cover.empty())
      continue;
    Written |= classesOf(Plan, I);
    (Where.Exact ? Exact : Inexact) |= Cover;
    if (!Where.Exact)
      Granule = std::min(Granule, A.Size);
  }
  Inexact -= Exact;
  if (Needed.Rows)
    Inputs |= Needed.Rows->Entries;
}

Traffic Traffic::within(const RangeSet &Part) const {
  Traffic Less;
  Less.Inputs = Inputs & Part;
  Less.Exact = Exact & Part;
  Less.Inexact = Inexact & Part;
  Less.Granule = Granule;
  Less.Written = Written;
  Less.Certain = Certain & Part;
  return Less;
}

std::vector<ByteRange> mergeOverlapping(std::vector<ByteRange> Ranges) {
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

// Keeping no more than accesses need puts a block from malloc at the start of a buffer, where warps
// touch the fewest cache lines.
std::uint64_t alignmentOf(const abi::Plan &Plan) {
  std::uint64_t Alignment = 16;
  for (const abi::Access &A : Plan.Accesses)
    Alignment = std::max<std::uint64_t>(Alignment, A.Size);
  return Alignment;
}

} // namespace parloop::runtime
