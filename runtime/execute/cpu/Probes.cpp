#include "runtime/execute/cpu/Probes.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/cpu/Spans.h"
#include "runtime/execute/cpu/Windows.h"
#include "runtime/execute/cpu/WriteBuffer.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime::cpu {

/// FindRanges may run on to the end of its range after an exit.
static constexpr std::uint64_t LongestRange = 1 << 16;

/// By access: NativeRange::Series for the whole loop.
using SeriesList = std::vector<std::uint64_t>;

/// Tightens the hull of \p Access, given the \p Ranges of all in each chunk. Returns its series.
static std::uint64_t joinRanges(Job &Launch, std::size_t Access,
                                std::span<const abi::NativeRange> Ranges) {
  ByteRange Hull;
  std::uint64_t Series = 0;
  for (std::size_t At = Access; At < Ranges.size(); At += Launch.Hulls.size()) {
    const abi::NativeRange &Own = Ranges[At];
    if (Own.Size == 0)
      continue;
    std::uint64_t First = Launch.originOf(Access) + Own.Offset;
    ByteRange Bytes = {First, First + Own.Size};
    Series = Hull.empty() || (Series != 0 && Hull.End <= First) ? Own.Series : 0;
    Hull = Hull.hull(Launch.PartHulls[At] = Bytes.empty() ? Everywhere : Bytes);
  }
  Launch.Hulls[Access] = Hull;
  return Series;
}

/// Tightens the hulls, unless it raises \p Stop.
static SeriesList runRangeProbe(Job &Launch, FirstStop &Stop) {
  const std::vector<abi::NativeAccess> &Traits = Launch.Plan.Native.Accesses;
  Partition Boxes = Launch.cutMarkedLoop(Launch.Sharers, LongestRange);
  std::vector<abi::NativeRange> Ranges;
  if (std::ranges::any_of(Traits, &abi::NativeAccess::HasRange))
    Ranges.resize(Boxes.chunks() * Traits.size());
  Launch.Threads.share(Launch.Sharers, Boxes.chunks(), [&](unsigned Thread, std::uint64_t Chunk) {
    abi::Miss Missed;
    abi::Task Call = Launch.taskFor(Thread);
    Call.Record = Ranges.empty() ? nullptr : &Ranges[Chunk * Traits.size()].Offset;
    Call.Status = &Stop.Code;
    Call.Missed = &Missed;
    if (!Stop.isRaised())
      Stop.raise(Boxes.run(Chunk, Launch.Code.FindRanges, Call), Missed);
  });
  SeriesList Series(Traits.size());
  if (Stop.isRaised())
    return Series;
  Launch.PartHulls.assign(Ranges.size(), {});
  Launch.PartEnds.resize(Boxes.chunks());
  for (std::uint64_t Chunk = 0; Chunk < Boxes.chunks(); ++Chunk)
    Launch.PartEnds[Chunk] = Boxes.markedPart(Chunk).End;
  for (std::size_t A = 0; A < Traits.size(); ++A)
    if (Traits[A].HasRange)
      Series[A] = joinRanges(Launch, A, Ranges);
  return Series;
}

static std::optional<SeriesList> findRanges(Job &Launch) {
  const std::vector<abi::NativeAccess> &Traits = Launch.Plan.Native.Accesses;
  bool IsFaithful =
      !Launch.Found.MayExit && !Launch.Plan.Native.Speculates && areProbedReadsUnwritten(Launch);
  std::optional<Windows> Readable;
  if (!IsFaithful) {
    for (std::size_t A = 0; A < Traits.size(); ++A)
      if (Traits[A].IsProbed && !Traits[A].IsConfined && !isSafeToRead(Launch, A))
        return std::nullopt;
    Readable.emplace(Launch, &abi::NativeAccess::IsConfined, RangeSet(), /*MustProve=*/true);
  }
  for (;;) {
    FirstStop Stop;
    SeriesList Series = runRangeProbe(Launch, Stop);
    if (!Stop.isRaised())
      return Series;
    if (Stop.Code < abi::MissedWindow && listStaleReads(Launch).empty())
      throwStop(Launch.Plan, Stop.Code);
    if (Stop.Code != abi::MissedWindow || !Readable || !Readable->admit(Stop.Missed))
      return std::nullopt;
  }
}

static std::vector<Doubt> remainingDoubts(const Job &Launch) {
  std::vector<Doubt> Doubts = listDoubts(Launch), Stale = listStaleReads(Launch);
  Doubts.insert(Doubts.end(), Stale.begin(), Stale.end());
  return Doubts;
}

/// Whether the loop updates so much behind pointers that the rows are probably each iteration's
/// own.
static bool updatesRows(const Job &Launch) {
  const abi::Plan &Plan = Launch.Plan;
  std::uint64_t Bytes = 0;
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A) {
    if (!Launch.updates(A))
      continue;
    if (!Plan.Bases[Plan.Accesses[A].Base].Paged)
      return false;
    Bytes = std::max(Bytes, Launch.hullOf(A).size());
  }
  return Launch.Sharers > 1 && Bytes > Launch.Ticks / 32 / Launch.Sharers;
}

static bool settle(Job &Launch) {
  Answers &Known = Launch.Past.Distinct;
  std::vector<std::optional<ByteRange>> Bounds = Launch.Hulls;
  if (const Answer *Last = Launch.Code.ListSpans ? Known.recall(Launch) : nullptr) {
    if (Last->covers(Launch, remainingDoubts(Launch))) {
      Launch.AreUpdatesApart = Last->AreUpdatesApart;
      return true;
    }
    Launch.Hulls = std::move(Bounds);
  }
  std::optional<SeriesList> Series = findRanges(Launch);
  if (!Series)
    return false;
  std::vector<Doubt> Doubts = remainingDoubts(Launch);
  bool IsSettled = std::ranges::all_of(Doubts, [&](const Doubt &D) {
    return !D.Ever && (*Series)[D.First] != 0 && (*Series)[D.First] == (*Series)[D.Second];
  });
  bool AsksOfUpdates = updatesRows(Launch);
  if ((IsSettled && !AsksOfUpdates) || !Launch.Code.ListSpans ||
      !areSpansApart(Launch, Doubts, AsksOfUpdates))
    return IsSettled;
  Launch.Invests = Known.remember(Launch, Doubts);
  return true;
}

bool probe(Job &Launch) {
  std::vector<std::optional<ByteRange>> Bounds = Launch.Hulls;
  bool Passed = settle(Launch);
  for (std::size_t A = 0; Passed && Launch.Plan.Native.Speculates && A < Bounds.size(); ++A)
    Passed = Launch.writes(A) || isSafeToRead(Launch, A);
  if (!Passed) {
    Launch.LikelyHulls = std::exchange(Launch.Hulls, std::move(Bounds));
    Launch.AreUpdatesApart = false;
    Launch.PartHulls.clear();
  }
  return Passed;
}

} // namespace parloop::runtime::cpu
