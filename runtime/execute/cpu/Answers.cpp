#include "runtime/execute/cpu/Answers.h"
#include "runtime/execute/cpu/Doubts.h"
#include "runtime/execute/cpu/Spans.h"

#include <atomic>
#include <bit>

namespace parloop::runtime::cpu {

/// For all loops together.
static constexpr std::uint64_t MostBytes = 512 << 20;
static std::atomic<std::uint64_t> KeptBytes = 0;
static constexpr std::uint64_t MostQuestions = 1 << 16;
/// Comparing this many bytes takes as long as testing a span does.
static constexpr std::uint64_t BytesPerSpan = 64;
/// A loop that has asked more new questions than this in a row probably never asks one again.
static constexpr std::uint64_t MostNovelties = 1024;

/// Visits all that decides what the probes find.
static void forEachDependency(const Job &Launch, auto Visit) {
  const abi::Plan &Plan = Launch.Plan;
  std::vector<bool> Seen(Plan.Bases.size());
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
    if (std::uint32_t Base = Plan.Accesses[A].Base;
        Plan.Native.Accesses[A].HasRange && !Seen[Base]) {
      Seen[Base] = true;
      Visit(Plan.Bases[Base].Depends);
    }
  if (Launch.Found.MayExit)
    Visit(Plan.ExitsDepend);
}

static std::vector<std::uint64_t> keyOf(const Job &Launch) {
  std::vector<std::uint64_t> Key(Launch.Common.End, std::end(Launch.Common.End));
  forEachDependency(Launch, [&](const abi::Dependencies &Depends) {
    for (abi::NodeId Id : Depends.Values)
      Key.push_back(Launch.Values[Id]);
  });
  Key.push_back(Launch.Found.MayExit);
  return Key;
}

static std::array<std::uint64_t, 8> describe(const Job &Launch, const Doubt &D) {
  std::uint64_t Origin = Launch.originOf(D.First);
  ByteRange First = Launch.hullOf(D.First),
            Second = D.Cell.empty() ? Launch.hullOf(D.Second) : D.Cell;
  return {D.First,
          D.Second,
          D.Ever + 2U * D.Cell.empty(),
          Launch.originOf(D.Second) - Origin,
          First.Begin - Origin,
          First.End - Origin,
          Second.Begin - Origin,
          Second.End - Origin};
}

bool Answer::covers(const Job &Launch, std::span<const Doubt> Doubts) const {
  return std::ranges::all_of(Doubts, [&](const Doubt &D) {
    return std::ranges::binary_search(Settled, describe(Launch, D));
  });
}

static void cutIntoPieces(const RangeSet &IndexData, Answer &Own) {
  constexpr std::uint64_t Piece = 32 << 10;
  Own.Pieces = {{0, 0}};
  std::uint64_t Offset = 0, Work = 0;
  for (ByteRange Run : IndexData)
    for (; !Run.empty(); Run.Begin += Own.Runs.back().size()) {
      Own.Runs.push_back(Run.intersect({Run.Begin, Run.Begin + Piece}));
      Offset += Own.Runs.back().size();
      if ((Work += Own.Runs.back().size() + BytesPerSpan) >= Piece) {
        Own.Pieces.emplace_back(Own.Runs.size(), Offset);
        Work = 0;
      }
    }
  if (Work != 0)
    Own.Pieces.emplace_back(Own.Runs.size(), Offset);
}

/// Has the threads call \p Visit with each run of the index data, its copy and its size.
static void sharePieces(const Job &Launch, const Answer &Own, auto Visit) {
  Launch.Threads.share(Launch.Sharers, Own.Pieces.size() - 1, [&](unsigned, std::uint64_t Number) {
    auto [First, Offset] = Own.Pieces[Number];
    char *Copy = Own.Copy.get() + Offset;
    for (ByteRange Run : std::span(Own.Runs).subspan(First, Own.Pieces[Number + 1].first - First))
      Visit(pointerTo(Run.Begin), std::exchange(Copy, Copy + Run.size()), Run.size());
  });
}

/// Objects behind pointers have their index data, such as a virtual pointer, among what the loop
/// writes. Their hull is then never the same twice, so only the bytes that are read will do.
static RangeSet findIndexData(Job &Launch, std::span<const std::uint32_t> Reads) {
  RangeSet Dense, Hulls;
  std::vector<std::uint32_t> Sparse;
  for (std::uint32_t Read : Reads) {
    bool IsAmongWrites = false;
    for (std::size_t A = 0; A < Launch.Hulls.size(); ++A)
      IsAmongWrites |= Launch.writes(A) && Launch.mayOverlap(A, Read);
    if (IsAmongWrites && Launch.Plan.Native.Accesses[Read].IsListed)
      Sparse.push_back(Read);
    else
      Dense |= Launch.hullOf(Read);
    Hulls |= Launch.hullOf(Read);
  }
  std::optional<RangeSet> Listed = Sparse.empty() ? std::nullopt : listBytesOf(Launch, Sparse);
  return Listed ? *Listed | Dense : Hulls;
}

/// The list may have been freed since, unless the loop is about to read all of it.
static bool canCompare(const Job &Launch, const Answer &Own) {
  RangeSet Unproved = Own.Hulls;
  for (const Footprint &Print : Launch.Found.Footprints)
    if (Print.Exact && !Launch.Found.MayExit && !Launch.Plan.Search &&
        std::ranges::all_of(Print.Dimensions, [](Dimension D) { return D.Stride < HostPageSize; }))
      Unproved -= Print.Hull;
  return std::ranges::all_of(Unproved, [&](ByteRange Run) { return Launch.proveReadable(Run); });
}

const Answer *Answers::recall(Job &Launch) {
  auto Found = Known.empty() ? Known.end() : Known.find(keyOf(Launch));
  if (Found == Known.end() || !Found->second.Copy)
    return nullptr;
  Answer &Own = Found->second;
  std::atomic<bool> IsSame = canCompare(Launch, Own);
  sharePieces(Launch, Own, [&](const char *Data, const char *Copy, std::uint64_t Size) {
    if (IsSame.load(std::memory_order_relaxed) && !areEqual(Data, Copy, Size))
      IsSame = false;
  });
  if (!IsSame) {
    forget(Own);
    return nullptr;
  }
  Own.Askings = Novelties = 0;
  for (std::size_t A = 0; A < Own.Ranges.size(); ++A)
    if (std::uint64_t Origin = Launch.originOf(A); Launch.Plan.Native.Accesses[A].HasRange)
      Launch.Hulls[A] = {Origin + Own.Ranges[A].Begin, Origin + Own.Ranges[A].End};
  return &Own;
}

bool Answers::remember(Job &Launch, std::span<const Doubt> Doubts) {
  RangeSet Hulls;
  std::vector<std::uint32_t> Reads;
  bool IsRepeatable = true;
  forEachDependency(Launch, [&](const abi::Dependencies &Depends) {
    IsRepeatable &= Depends.IsRepeatable;
    Reads.insert(Reads.end(), Depends.Reads.begin(), Depends.Reads.end());
  });
  for (std::uint32_t Read : Reads)
    Hulls |= Launch.hullOf(Read);
  std::uint64_t Bytes = Hulls.bytes();
  for (std::size_t A = 0; A < Launch.Hulls.size(); ++A)
    IsRepeatable &= !Launch.Plan.Native.Accesses[A].HasRange || Launch.hullOf(A) != Everywhere;
  if (!IsRepeatable || Bytes > MostBytes ||
      Bytes / BytesPerSpan > estimateVisits(Launch.Plan.Native, Launch.Values.data()))
    return false;
  if (Known.size() == MostQuestions || KeptBytes + Bytes > MostBytes)
    clear();
  auto [Entry, IsNew] = Known.try_emplace(keyOf(Launch));
  Answer &Own = Entry->second;
  Novelties = IsNew ? Novelties + 1 : 0;
  forget(Own);
  // A copy is wasted on a list that is used once, or that changes every time.
  ++Own.Askings;
  if (Own.Askings == 1 || !std::has_single_bit(Own.Askings) || KeptBytes + Bytes > MostBytes)
    return Own.Askings == 1 && Novelties <= MostNovelties;

  Own.Hulls = std::move(Hulls);
  Own.AreUpdatesApart = Launch.AreUpdatesApart;
  Own.Settled.clear();
  for (const Doubt &D : Doubts)
    Own.Settled.push_back(describe(Launch, D));
  std::ranges::sort(Own.Settled);
  Own.Ranges.clear();
  for (std::size_t A = 0; A < Launch.Hulls.size(); ++A) {
    ByteRange Hull = Launch.hullOf(A).empty() ? ByteRange() : Launch.hullOf(A);
    Own.Ranges.push_back({Hull.Begin - Launch.originOf(A), Hull.End - Launch.originOf(A)});
  }
  if (!canCompare(Launch, Own))
    return false;
  cutIntoPieces(findIndexData(Launch, Reads), Own);
  Bytes = Own.Pieces.back().second;
  Own.Copy.reset(new (std::nothrow) char[Bytes]);
  if (!Own.Copy)
    return false;
  KeptBytes += Own.KeptBytes = Bytes + Own.Runs.size() * sizeof(ByteRange);
  sharePieces(Launch, Own, [](const char *Data, char *Copy, std::uint64_t Size) {
    copyBytes(Copy, Data, Size);
  });
  return Own.Askings == 2;
}

void Answers::forget(Answer &Old) {
  KeptBytes -= std::exchange(Old.KeptBytes, 0);
  Old.Runs = std::vector<ByteRange>();
  Old.Copy.reset();
}

void Answers::clear() {
  for (auto &[Key, Old] : Known)
    forget(Old);
  Known.clear();
}

} // namespace parloop::runtime::cpu
