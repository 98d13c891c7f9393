// Each iteration comes down to the runs that it writes, those that it updates, and those that it
// reads and does not own. No byte may be in two written runs, or in runs of two kinds. Where the
// runs are packed closely they are marked in bitmaps, and otherwise they are sorted.
#include "runtime/execute/cpu/Spans.h"
#include "runtime/execute/cpu/WriteBuffer.h"
#include "runtime/profile/Timeline.h"

#include <bit>

namespace parloop::runtime::cpu {

/// A bitmap with more bits than this for each iteration takes longer to clear than spans do to
/// sort.
static constexpr std::uint64_t MostBitsPerIteration = 4096;
/// Long rows are few, so they are sorted sooner.
static constexpr std::uint64_t MostBitsPerRow = 256;
static constexpr std::uint64_t MostBits = 1 << 30, MostSortedRuns = 1 << 24;
/// The clock is read after this many iterations.
static constexpr std::uint64_t LongestChunk = 4096;
/// To sort a run, or to search for it.
static constexpr double RunSeconds = 50e-9;

/// Sets the bits of \p Units, and returns whether they were all clear.
static bool mark(std::uint64_t *Bits, ByteRange Units) {
  std::uint64_t Word = Units.Begin / 64, Mask = UINT64_MAX << Units.Begin % 64, Twice = 0;
  for (; Word < (Units.End - 1) / 64; ++Word, Mask = UINT64_MAX) [[unlikely]] {
    Twice |= Bits[Word] & Mask;
    Bits[Word] |= Mask;
  }
  Mask &= UINT64_MAX >> -Units.End % 64;
  Twice |= Bits[Word] & Mask;
  Bits[Word] |= Mask;
  return Twice == 0;
}

namespace {

/// The first three are the kinds of run.
enum Role : std::uint8_t {
  Write,
  Update,
  /// Not even its own iteration may write there.
  StrictRead,
  Read,
};
constexpr unsigned Kinds = 3;

struct Span {
  Role Does;
  ByteRange Units;
};

/// How the addresses of an access become units, which are bits or else bytes.
struct Mapping {
  Role Does = Read;
  std::uint64_t Bias = 0;
  /// All that it may touch.
  ByteRange Hull;
};

/// The runs of the iterations that one thread has seen, by kind.
class alignas(128) Tally {
public:
  void add(std::uint64_t Iteration, Span New) {
    if (std::exchange(Current, Iteration) != Iteration)
      endIteration();
    if (Pending.empty() || !absorb(Pending.back(), New))
      Pending.push_back(New);
  }
  void endIteration();
  void note(Span Run);

  /// The size of a bitmap; 0 if it keeps lists.
  std::uint64_t Words = 0;
  std::vector<std::uint64_t> Bits[Kinds];
  std::vector<ByteRange> Lists[Kinds];
  /// Whether two runs are known to overlap.
  bool Repeats[Kinds] = {};

private:
  static bool absorb(Span &Into, Span Next) {
    bool Touch = Into.Does == Next.Does && Next.Units.Begin <= Into.Units.End &&
                 Into.Units.Begin <= Next.Units.End;
    Into.Units = Touch ? Into.Units.hull(Next.Units) : Into.Units;
    return Touch;
  }

  std::uint64_t Current = 0;
  std::vector<Span> Pending;
};

class SpanTest {
public:
  explicit SpanTest(Job &Launch)
      : Launch(Launch), Maps(Launch.Plan.Accesses.size()), Watched(Maps.size()) {}

  bool run(std::span<const Doubt> Doubts, bool AsksOfUpdates);

private:
  struct Visitor : abi::Task {
    const Mapping *Maps;
    unsigned Shift;
    Tally &Own;
  };

  template <bool IsDirect>
  static std::uint64_t visit(const abi::Task *Self, std::uint64_t Access, std::uint64_t Iteration,
                             std::uint64_t Address, std::uint64_t Size);
  void watch(std::size_t Access, bool IsStrict);
  bool assignRoles(std::span<const Doubt> Doubts);
  unsigned chooseUnits();
  bool isLate(double Ahead = 0);
  bool listSpans(unsigned Sharers, bool IsDirect);
  void noteFixedRuns(Tally &Into) const;
  bool areBitmapsApart();
  bool areListsApart();

  Job &Launch;
  std::vector<Mapping> Maps;
  std::vector<std::uint8_t> Watched;
  /// The hulls of what is not listed, and the cells. They count as one more iteration.
  RangeSet FixedWrites, FixedReads;
  /// The stretches of memory that the bitmaps cover, each with its bias.
  std::vector<std::pair<ByteRange, std::uint64_t>> Regions;
  std::uint64_t Words = 0;
  unsigned Shift = 0;
  bool OnlyWrites = true;
  std::atomic<bool> UpdatesRepeat = false, IsLate = false;
  const double Start = now();
  std::vector<Tally> Tallies;
};

} // namespace

void Tally::note(Span Run) {
  Role Kind = std::min(Run.Does, StrictRead);
  if (Words == 0) {
    if (Lists[Kind].size() == MostSortedRuns)
      throw std::bad_alloc();
    return Lists[Kind].push_back(Run.Units);
  }
  if (Bits[Kind].empty())
    Bits[Kind].resize(Words);
  Repeats[Kind] |= !mark(Bits[Kind].data(), Run.Units);
}

void Tally::endIteration() {
  if (Pending.size() > 1)
    std::ranges::sort(Pending, {}, [](const Span &S) { return std::pair(S.Does, S.Units.Begin); });
  std::size_t Count = 0;
  for (const Span &Next : Pending)
    if (Count == 0 || !absorb(Pending[Count - 1], Next))
      Pending[Count++] = Next;
  const Span *Own = Pending.data();
  for (auto [Does, Units] : std::span(Pending).first(Count)) {
    for (; Does == Read && Own->Does == Write && Own->Units.Begin < Units.End; ++Own) {
      if (Units.Begin < Own->Units.Begin)
        note({Read, {Units.Begin, Own->Units.Begin}});
      Units.Begin = std::max(Units.Begin, Own->Units.End);
      if (Units.End < Own->Units.End)
        break;
    }
    if (!Units.empty())
      note({Does, Units});
  }
  Pending.clear();
}

void SpanTest::watch(std::size_t Access, bool IsStrict) {
  Mapping &Own = Maps[Access];
  Watched[Access] = true;
  Own.Hull = Launch.hullOf(Access);
  if (Launch.writes(Access))
    Own.Does = Launch.updates(Access) ? Update : Write;
  else if (IsStrict)
    Own.Does = StrictRead;
  OnlyWrites &= Own.Does == Write;
}

bool SpanTest::assignRoles(std::span<const Doubt> Doubts) {
  const std::vector<abi::NativeAccess> &Traits = Launch.Plan.Native.Accesses;
  for (const Doubt &D : Doubts) {
    // Runs do not say which updates commute.
    if ((!Traits[D.First].IsListed && !Traits[D.Second].IsListed) ||
        (D.Cell.empty() && Launch.updates(D.First) && Launch.updates(D.Second)))
      return false;
    if (!D.Cell.empty())
      (Launch.writes(D.First) ? FixedReads : FixedWrites) |= D.Cell;
    for (std::size_t A : {D.First, D.Second})
      if (Traits[A].IsListed)
        watch(A, D.Ever);
      else
        (Launch.writes(A) ? FixedWrites : FixedReads) |= Launch.hullOf(A);
  }
  FixedReads -= FixedWrites;
  return true;
}

/// Returns how many threads are worth having.
unsigned SpanTest::chooseUnits() {
  RangeSet Hulls;
  unsigned Narrowest = 8;
  bool HasRows = false;
  for (std::size_t A = 0; A < Maps.size(); ++A) {
    if (!Watched[A])
      continue;
    const abi::Access &Own = Launch.Plan.Accesses[A];
    HasRows |= Launch.Plan.Bases[Own.Base].Paged;
    Hulls |= alignOutwards(Maps[A].Hull, 8);
    Narrowest = std::min(Narrowest, Own.Size);
  }
  std::uint64_t Bits = Hulls.bytes() / Narrowest;
  std::uint64_t Affordable = std::min(Launch.count(0), MostBits / MostBitsPerIteration) *
                             MostBitsPerIteration / (Bits + 1);
  if (Affordable == 0 || (HasRows && Bits / MostBitsPerRow > Launch.count(0)))
    return Launch.Sharers;
  Shift = std::countr_zero(Narrowest);
  Words = Bits / 64 + 1;
  std::uint64_t Next = 0;
  for (ByteRange Region : Hulls) {
    Regions.emplace_back(Region, Next - Region.Begin);
    for (Mapping &Own : Maps)
      if (Region.overlaps(Own.Hull))
        Own.Bias = Next - Region.Begin;
    Next += Region.size();
  }
  return std::clamp<std::uint64_t>(Affordable / 4, 1, Launch.Sharers);
}

template <bool IsDirect>
std::uint64_t SpanTest::visit(const abi::Task *Self, std::uint64_t Access, std::uint64_t Iteration,
                              std::uint64_t Address, std::uint64_t Size) {
  const auto &By = *static_cast<const Visitor *>(Self);
  const Mapping &Map = By.Maps[Access];
  if (Address < Map.Hull.Begin || Address >= Map.Hull.End || Size > Map.Hull.End - Address)
    return 0;
  Address += Map.Bias;
  ByteRange Units = {Address >> By.Shift, ((Address + Size - 1) >> By.Shift) + 1};
  if (IsDirect)
    return mark(By.Own.Bits[Write].data(), Units);
  By.Own.add(Iteration, {Map.Does, Units});
  return !By.Own.Repeats[Write];
}

/// Whether the time is up, or will be after \p Ahead more seconds.
bool SpanTest::isLate(double Ahead) {
  if (Launch.SecondsForSpans != 0 && now() - Start + Ahead > Launch.SecondsForSpans)
    IsLate = true;
  return IsLate;
}

/// With \p IsDirect, each span is marked at once, so not even one iteration's may overlap.
bool SpanTest::listSpans(unsigned Sharers, bool IsDirect) {
  FirstStop Stop;
  Tally Empty;
  Empty.Words = Words;
  Tallies.assign(Sharers, Empty);
  Partition Boxes = Launch.cutMarkedLoop(Sharers, LongestChunk);
  Launch.Threads.share(Sharers, Boxes.chunks(), [&](unsigned Thread, std::uint64_t Chunk) {
    Visitor Call = {Launch.taskFor(Thread), Maps.data(), Shift, Tallies[Thread]};
    Call.Watched = Watched.data();
    Call.Visit = IsDirect ? visit<true> : visit<false>;
    if (isLate()) {
      Stop.raise(abi::GaveUp);
      return;
    }
    try {
      if (IsDirect)
        Call.Own.Bits[Write].resize(Words);
      if (!Stop.isRaised())
        Stop.raise(Boxes.run(Chunk, Launch.Code.ListSpans, Call));
      Call.Own.endIteration();
    } catch (const std::bad_alloc &) {
      Stop.raise(abi::GaveUp);
    }
  });
  return !Stop.isRaised();
}

void SpanTest::noteFixedRuns(Tally &Into) const {
  for (Role Does : {Write, Read})
    for (ByteRange Run : Does == Write ? FixedWrites : FixedReads) {
      if (Words == 0)
        Into.note({Does, Run});
      for (auto [Region, Bias] : Regions)
        if (ByteRange Part = Run.intersect(Region); !Part.empty())
          Into.note({Does, {(Part.Begin + Bias) >> Shift, ((Part.End + Bias - 1) >> Shift) + 1}});
    }
}

bool SpanTest::areBitmapsApart() {
  constexpr std::uint64_t Block = 128;
  std::atomic<bool> AreApart = true;
  Launch.Threads.share(Tallies.size(), (Words + Block - 1) / Block, [&](unsigned, auto Number) {
    std::uint64_t First = Number * Block, Count = std::min(Block, Words - First);
    std::uint64_t All[Kinds][Block] = {}, Twice[Kinds] = {};
    for (const Tally &Own : Tallies)
      for (unsigned Kind = 0; Kind < Kinds; ++Kind)
        for (std::uint64_t I = 0; I < (Own.Bits[Kind].empty() ? 0 : Count); ++I) {
          Twice[Kind] |= All[Kind][I] & Own.Bits[Kind][First + I];
          All[Kind][I] |= Own.Bits[Kind][First + I];
        }
    std::uint64_t Clashes = Twice[Write];
    for (std::uint64_t I = 0; I < Count; ++I)
      Clashes |= (All[Write][I] & All[Update][I]) |
                 ((All[Write][I] | All[Update][I]) & All[StrictRead][I]);
    if (Twice[Update] != 0)
      UpdatesRepeat = true;
    if (Clashes != 0)
      AreApart = false;
  });
  return AreApart;
}

bool SpanTest::areListsApart() {
  RangeSet Changed;
  for (Role Kind : {Update, Write}) {
    std::vector<ByteRange> Runs;
    std::uint64_t Bytes = 0;
    for (const Tally &Own : Tallies)
      Runs.insert(Runs.end(), Own.Lists[Kind].begin(), Own.Lists[Kind].end());
    for (ByteRange Run : Runs)
      Bytes += Run.size();
    RangeSet Joined(std::move(Runs));
    if (Kind == Update)
      UpdatesRepeat = Joined.bytes() != Bytes;
    else if (Joined.bytes() != Bytes || Joined.overlaps(Changed))
      return false;
    Changed |= Joined;
  }
  std::atomic<bool> AreApart = true;
  Launch.Threads.share(Tallies.size(), Tallies.size(), [&](unsigned, std::uint64_t Number) {
    if (std::ranges::any_of(Tallies[Number].Lists[StrictRead],
                            [&](ByteRange Run) { return Changed.overlaps(Run); }))
      AreApart = false;
  });
  return AreApart;
}

bool SpanTest::run(std::span<const Doubt> Doubts, bool AsksOfUpdates) {
  if (!assignRoles(Doubts))
    return false;
  for (std::size_t A = 0; A < Maps.size(); ++A) {
    if (AsksOfUpdates && Launch.updates(A))
      watch(A, /*IsStrict=*/true);
    if (Watched[A] && !UserSpace.contains(Maps[A].Hull))
      return false;
  }
  ++Launch.Inspections;
  unsigned Sharers = chooseUnits();
  bool AreListed =
      (Words != 0 && OnlyWrites && listSpans(Sharers, true)) || listSpans(Sharers, false);
  std::uint64_t Runs = 0;
  for (const Tally &Own : Tallies)
    for (const std::vector<ByteRange> &List : Own.Lists)
      Runs += List.size();
  if (!AreListed || (Runs != 0 && isLate(RunSeconds * static_cast<double>(Runs)))) {
    Launch.IsOutOfTime = IsLate;
    return false;
  }
  noteFixedRuns(Tallies[0]);
  auto AnyRepeat = [this](Role Kind) {
    return std::ranges::any_of(Tallies, [Kind](const Tally &Own) { return Own.Repeats[Kind]; });
  };
  if (AnyRepeat(Write) || !(Words == 0 ? areListsApart() : areBitmapsApart()))
    return false;
  Launch.AreUpdatesApart = AsksOfUpdates && !UpdatesRepeat && !AnyRepeat(Update);
  return true;
}

bool areSpansApart(Job &Launch, std::span<const Doubt> Doubts, bool AsksOfUpdates) {
  return SpanTest(Launch).run(Doubts, AsksOfUpdates);
}

} // namespace parloop::runtime::cpu
