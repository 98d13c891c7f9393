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

namespace {

/// Its memory is cleared only where it comes to be used, which for one thread is often a small
/// part.
class Bitmap {
public:
  static constexpr std::uint64_t BlockWords = 128;

  Bitmap() = default;
  explicit Bitmap(std::uint64_t *Words) : Words(Words) {}

  /// Sets the bits from \p Begin to \p End, and returns whether they were all clear.
  bool mark(std::uint64_t Begin, std::uint64_t End) {
    std::uint64_t Word = Begin / 64, Last = (End - 1) / 64;
    if (Word < Low || Last >= High) [[unlikely]]
      cover(Word, Last);
    std::uint64_t Mask = UINT64_MAX << Begin % 64, Twice = 0;
    for (; Word < Last; ++Word, Mask = UINT64_MAX) [[unlikely]] {
      Twice |= Words[Word] & Mask;
      Words[Word] |= Mask;
    }
    Mask &= UINT64_MAX >> -End % 64;
    Twice |= Words[Word] & Mask;
    Words[Word] |= Mask;
    return Twice == 0;
  }
  /// Null if none of its bits is set.
  const std::uint64_t *block(std::uint64_t Number) const {
    std::uint64_t First = Number * BlockWords;
    return Low <= First && First < High ? Words + First : nullptr;
  }

private:
  [[gnu::noinline]] void cover(std::uint64_t First, std::uint64_t Last) {
    First -= First % BlockWords;
    if (Low == High)
      Low = High = First;
    std::uint64_t NewLow = std::min(Low, First);
    std::uint64_t NewHigh = std::max(High, Last - Last % BlockWords + BlockWords);
    std::fill(Words + NewLow, Words + std::exchange(Low, NewLow), 0);
    std::fill(Words + std::exchange(High, NewHigh), Words + NewHigh, 0);
  }

  std::uint64_t *Words = nullptr;
  /// The words that have been cleared.
  std::uint64_t Low = 0, High = 0;
};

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
  void add(std::uint64_t Iteration, Role Does, std::uint64_t Begin, std::uint64_t End) {
    if (std::exchange(Current, Iteration) != Iteration)
      endIteration();
    if (Count != 0 && absorb(Pending[Count - 1], Does, Begin, End))
      return;
    if (Count == Pending.size()) [[unlikely]]
      Pending.resize(2 * Count + 16);
    Pending[Count++] = {Does, {Begin, End}};
  }
  void endIteration();
  void note(Role Does, std::uint64_t Begin, std::uint64_t End) {
    Role Kind = std::min(Does, StrictRead);
    if (HasBitmaps)
      Repeats[Kind] |= !Bits[Kind].mark(Begin, End);
    else
      list(Kind, Begin, End);
  }

  bool HasBitmaps = false;
  Bitmap Bits[Kinds];
  std::vector<ByteRange> Lists[Kinds];
  /// Whether two runs are known to overlap.
  bool Repeats[Kinds] = {};

private:
  static bool absorb(Span &Into, Role Does, std::uint64_t Begin, std::uint64_t End) {
    if (Into.Does != Does || Into.Units.End < Begin || End < Into.Units.Begin)
      return false;
    Into.Units = {std::min(Into.Units.Begin, Begin), std::max(Into.Units.End, End)};
    return true;
  }
  void list(Role Kind, std::uint64_t Begin, std::uint64_t End);
  void tidy();

  std::uint64_t Current = 0;
  /// The spans of that iteration are the first Count.
  std::vector<Span> Pending;
  std::size_t Count = 0;
};

class SpanTest {
public:
  explicit SpanTest(Job &Launch)
      : Launch(Launch), Maps(Launch.Plan.Accesses.size()), Watched(Maps.size()) {}

  bool run(std::span<const Doubt> Doubts, bool AsksOfUpdates);
  std::optional<RangeSet> list(std::span<const std::uint32_t> Reads);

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
  std::vector<ByteRange> gather(Role Kind) const;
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

void Tally::list(Role Kind, std::uint64_t Begin, std::uint64_t End) {
  if (Lists[Kind].size() == MostSortedRuns)
    throw std::bad_alloc();
  Lists[Kind].push_back({Begin, End});
}

/// Sorts the pending spans, and joins those that touch.
void Tally::tidy() {
  std::span All = std::span(Pending).first(std::exchange(Count, 0));
  std::ranges::sort(All, {}, [](const Span &S) { return std::pair(S.Does, S.Units.Begin); });
  for (const Span &Next : All)
    if (Count == 0 || !absorb(Pending[Count - 1], Next.Does, Next.Units.Begin, Next.Units.End))
      Pending[Count++] = Next;
}

void Tally::endIteration() {
  // Most iterations write one run, which needs no sorting.
  std::span All = std::span(Pending).first(Count);
  auto IsWrite = [](const Span &S) { return S.Does == Write; };
  auto Written = std::ranges::find_if(All, IsWrite), End = Written + (Written != All.end());
  if (std::any_of(End, All.end(), IsWrite) || std::ranges::count(All, Update, &Span::Does) > 1)
      [[unlikely]] {
    tidy();
    All = All.first(Count);
    Written = All.begin();
    End = std::ranges::find_if_not(All, IsWrite);
  }
  // A read counts only outside its own iteration's writes, from Written to End.
  bool AreSorted = End - Written > 1;
  auto Own = Written;
  for (const Span &Next : All) {
    std::uint64_t Begin = Next.Units.Begin;
    for (Own = AreSorted ? Own : Written;
         Next.Does == Read && Own != End && Own->Units.Begin < Next.Units.End; ++Own) {
      if (Begin < Own->Units.Begin)
        note(Read, Begin, Own->Units.Begin);
      Begin = std::max(Begin, Own->Units.End);
      if (Next.Units.End < Own->Units.End)
        break;
    }
    if (Begin < Next.Units.End)
      note(Next.Does, Begin, Next.Units.End);
  }
  Count = 0;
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
  Words = (Bits / 64 / Bitmap::BlockWords + 1) * Bitmap::BlockWords;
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
  std::uint64_t Begin = Address >> By.Shift, End = ((Address + Size - 1) >> By.Shift) + 1;
  if (IsDirect)
    return By.Own.Bits[Write].mark(Begin, End);
  By.Own.add(Iteration, Map.Does, Begin, End);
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
  Tallies.assign(Sharers, {});
  try {
    auto *Next = reinterpret_cast<std::uint64_t *>(
        Launch.Scratch.reserve(std::uint64_t{Sharers} * Kinds * Words * sizeof(std::uint64_t)));
    for (Tally &Own : Tallies) {
      Own.HasBitmaps = Words != 0;
      for (Bitmap &Bits : Own.Bits)
        Bits = Bitmap(std::exchange(Next, Next + Words));
    }
  } catch (const std::bad_alloc &) {
    return false;
  }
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
        Into.note(Does, Run.Begin, Run.End);
      for (auto [Region, Bias] : Regions)
        if (ByteRange Part = Run.intersect(Region); !Part.empty())
          Into.note(Does, (Part.Begin + Bias) >> Shift, ((Part.End + Bias - 1) >> Shift) + 1);
    }
}

bool SpanTest::areBitmapsApart() {
  constexpr std::uint64_t Block = Bitmap::BlockWords;
  std::atomic<bool> AreApart = true;
  Launch.Threads.share(Tallies.size(), Words / Block, [&](unsigned, auto Number) {
    std::uint64_t All[Kinds][Block] = {}, Twice[Kinds] = {};
    for (const Tally &Own : Tallies)
      for (unsigned Kind = 0; Kind < Kinds; ++Kind)
        if (const std::uint64_t *Bits = Own.Bits[Kind].block(Number))
          for (std::uint64_t I = 0; I < Block; ++I) {
            Twice[Kind] |= All[Kind][I] & Bits[I];
            All[Kind][I] |= Bits[I];
          }
    std::uint64_t Clashes = Twice[Write];
    for (std::uint64_t I = 0; I < Block; ++I)
      Clashes |= (All[Write][I] & All[Update][I]) |
                 ((All[Write][I] | All[Update][I]) & All[StrictRead][I]);
    if (Twice[Update] != 0)
      UpdatesRepeat = true;
    if (Clashes != 0)
      AreApart = false;
  });
  return AreApart;
}

std::vector<ByteRange> SpanTest::gather(Role Kind) const {
  std::vector<ByteRange> Runs;
  for (const Tally &Own : Tallies)
    Runs.insert(Runs.end(), Own.Lists[Kind].begin(), Own.Lists[Kind].end());
  return Runs;
}

bool SpanTest::areListsApart() {
  RangeSet Changed;
  for (Role Kind : {Update, Write}) {
    std::vector<ByteRange> Runs = gather(Kind);
    std::uint64_t Bytes = 0;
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

std::optional<RangeSet> SpanTest::list(std::span<const std::uint32_t> Reads) {
  for (std::uint32_t Read : Reads)
    watch(Read, /*IsStrict=*/true);
  if (!listSpans(Launch.Sharers, /*IsDirect=*/false))
    return std::nullopt;
  return RangeSet(gather(StrictRead));
}

std::optional<RangeSet> listBytesOf(Job &Launch, std::span<const std::uint32_t> Reads) {
  return SpanTest(Launch).list(Reads);
}

bool areSpansApart(Job &Launch, std::span<const Doubt> Doubts, bool AsksOfUpdates) {
  bool AreApart = SpanTest(Launch).run(Doubts, AsksOfUpdates);
  Launch.Scratch.trim();
  return AreApart;
}

} // namespace parloop::runtime::cpu
