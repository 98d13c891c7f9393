#include "runtime/execute/cpu/Probe.h"
#include "runtime/check/Reasons.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/RangeSet.h"

namespace parloop::runtime::cpu {

using abi::AccessKind;

/// With less work than this in an iteration, sorting their ranges is slower than an inspection.
static constexpr std::uint64_t LongIteration = 128;
static constexpr std::uint64_t MostSpans = 1 << 24;
static constexpr std::uint64_t VisitTicks = 5 * abi::TicksPerNanosecond;

std::uint64_t probeChunks(const Job &Launch) {
  return std::min<std::uint64_t>(Launch.count(0), Launch.Sharers == 1 ? 1 : 8 * Launch.Sharers);
}

abi::Task probeTask(const Job &Launch, std::uint64_t Chunk, std::uint64_t &Stop) {
  abi::Task Call = Launch.Common;
  std::uint64_t Count = Launch.count(0), Chunks = probeChunks(Launch);
  auto Start = [&](std::uint64_t N) { return Count / Chunks * N + Count % Chunks * N / Chunks; };
  Call.Begin[0] = Start(Chunk);
  Call.End[0] = Start(Chunk + 1);
  Call.Status = &Stop;
  return Call;
}

bool raiseStop(std::uint64_t &Stop, std::uint64_t Raised) {
  std::uint64_t None = abi::Finished;
  return Raised != None && std::atomic_ref(Stop).compare_exchange_strong(None, Raised);
}

namespace {

/// Two accesses that must not meet, or an access and a cell.
struct Doubt {
  std::uint32_t First = 0, Second = 0;
  /// Not even in one iteration.
  bool Ever = false;
  ByteRange Cell = {};
};

/// The bytes of an access in one iteration.
struct Span {
  ByteRange Bytes;
  std::uint64_t Iteration = 0;
};
constexpr std::uint64_t AnyIteration = UINT64_MAX;

class Prober {
public:
  explicit Prober(Job &Launch)
      : Launch(Launch), Plan(Launch.Plan), Traits(Plan.Native.Accesses), Hulls(Launch.Hulls) {}

  Probing run(bool MayFindRanges, const std::function<void(const Follower &)> &Execute);

private:
  bool writes(std::size_t A) const { return Plan.Accesses[A].Kind != AccessKind::Read; }
  bool mayFeed(std::size_t A, std::size_t B) const;
  bool mayOverlap(std::size_t A, std::size_t B) const;
  bool isSettled(const Doubt &D) const;
  void addDoubts(bool abi::NativeAccess::*IsPerformed);
  bool isSafeToRead(std::size_t A) const;
  bool isUnwritten(std::size_t A) const;
  bool canFindRanges() const;
  bool canSpeculate() const;
  ByteRange rangeOf(std::size_t A, const std::uint64_t *Record) const;
  void findRanges();
  RangeSet undoableWrites() const;
  bool runAndFindRanges(const RangeSet &Written,
                        const std::function<void(const Follower &)> &Execute);
  bool areIterationsApart();
  void inspect();

  Job &Launch;
  const abi::Plan &Plan;
  const std::vector<abi::NativeAccess> &Traits;
  std::vector<std::optional<ByteRange>> &Hulls;
  std::vector<Doubt> Doubts;
};

} // namespace

/// Whether one may read what the other has written, which their types can rule out.
bool Prober::mayFeed(std::size_t A, std::size_t B) const {
  abi::AliasClass X = Traits[A].Class, Y = Traits[B].Class;
  bool TypesDiffer = X != Y && X != abi::AliasClass::Any && Y != abi::AliasClass::Any;
  return (!TypesDiffer || (Hulls[A] && Hulls[B])) && mayOverlap(A, B);
}

bool Prober::mayOverlap(std::size_t A, std::size_t B) const {
  constexpr ByteRange Everything = {0, UINT64_MAX};
  return Hulls[A].value_or(Everything).overlaps(Hulls[B].value_or(Everything));
}

// Types do not help here: a store may give memory a new one, after its old value has been read.
bool Prober::isSettled(const Doubt &D) const {
  if (D.Cell.empty())
    return !mayOverlap(D.First, D.Second);
  const std::optional<ByteRange> &Hull = Hulls[D.First];
  return Hull && !Hull->overlaps(D.Cell);
}

/// A probe writes nothing, so it is misled by a read of what the same iteration has written.
void Prober::addDoubts(bool abi::NativeAccess::*IsPerformed) {
  for (std::uint32_t Read = 0; Read < Traits.size(); ++Read)
    if (Traits[Read].*IsPerformed && Traits[Read].MayFollowWrite)
      for (std::uint32_t Write = 0; Write < Traits.size(); ++Write)
        if (writes(Write) && mayFeed(Read, Write))
          Doubts.push_back({Read, Write, true});
}

bool Prober::isSafeToRead(std::size_t A) const {
  const Footprint &Print = Launch.Found.Footprints[A];
  if (Print.Exact && Plan.Exits.empty() && !Plan.Bases[Plan.Accesses[A].Base].Paged)
    return true;
  // A range that is far wider than the work would take too long to test.
  const std::optional<ByteRange> &Hull = Hulls[A];
  return Hull && Hull->size() / 16 <= Launch.Ticks + (1 << 16) && isReadable(*Hull);
}

bool Prober::isUnwritten(std::size_t A) const {
  for (std::size_t Write = 0; Write < Traits.size(); ++Write)
    if (writes(Write) && mayFeed(A, Write))
      return false;
  return std::ranges::none_of(Doubts,
                              [A](const Doubt &D) { return D.First == A && !D.Cell.empty(); });
}

bool Prober::canFindRanges() const {
  auto AllIndexReads = [&](bool (Prober::*Holds)(std::size_t) const) {
    for (std::size_t A = 0; A < Traits.size(); ++A)
      if (Traits[A].ReadByFindRanges && !(this->*Holds)(A))
        return false;
    return true;
  };
  return (Plan.Native.ProbesFaithfully && AllIndexReads(&Prober::isUnwritten)) ||
         AllIndexReads(&Prober::isSafeToRead);
}

bool Prober::canSpeculate() const {
  for (std::size_t A = 0; Plan.Native.Speculates && A < Traits.size(); ++A)
    if (!writes(A) && !isSafeToRead(A))
      return false;
  return true;
}

ByteRange Prober::rangeOf(std::size_t A, const std::uint64_t *Record) const {
  std::uint64_t Low = Record[2 * A], High = Record[2 * A + 1];
  if (static_cast<std::int64_t>(Low) > static_cast<std::int64_t>(High))
    return {};
  std::uint64_t Base = Launch.Common.Bases[Plan.Accesses[A].Base];
  ByteRange Bytes = {Base + Low, Base + High + Plan.Accesses[A].Size};
  return Bytes.empty() ? ByteRange{0, UINT64_MAX} : Bytes;
}

void Prober::findRanges() {
  std::uint64_t Chunks = probeChunks(Launch), Words = 2 * Traits.size(), Stop = abi::Finished;
  std::vector<std::uint64_t> Records(Chunks * Words);
  Launch.Threads.share(Launch.Sharers, Chunks, [&](unsigned, std::uint64_t Chunk) {
    abi::Task Call = probeTask(Launch, Chunk, Stop);
    Call.Record = Records.data() + Chunk * Words;
    if (std::atomic_ref(Stop) == abi::Finished)
      raiseStop(Stop, Launch.Code.FindRanges(&Call));
  });
  if (Stop != abi::Finished)
    throw Refusal{explainStop(Plan, Stop)};
  for (std::size_t A = 0; A < Traits.size(); ++A) {
    if (!Traits[A].HasRange)
      continue;
    ByteRange Hull;
    for (std::uint64_t Chunk = 0; Chunk < Chunks; ++Chunk)
      Hull = Hull.hull(rangeOf(A, Records.data() + Chunk * Words));
    Hulls[A] = Hull;
  }
}

/// Whether \p Way may run the iterations in other pieces than whole ranges of the marked loop.
static bool cutsIntoTiles(const abi::Strategy &Way) {
  const std::vector<abi::NativeLevel> &Levels = Way.Steps[0].Levels;
  return Way.Target == abi::Target::Cpu &&
         (Levels[0].Tile != 0 || (Levels.size() > 1 && Levels[1].Ranged));
}

/// Empty unless the loop is sure to write just these few bytes, whatever the doubtful reads find.
RangeSet Prober::undoableWrites() const {
  if (!Plan.Native.ProbesFaithfully || !Plan.Native.IsHarmless ||
      std::ranges::any_of(Plan.Strategies, cutsIntoTiles))
    return {};
  RangeSet Written;
  for (std::size_t A = 0; A < Traits.size(); ++A) {
    const Footprint &Print = Launch.Found.Footprints[A];
    if (writes(A) && Plan.Accesses[A].Kind == AccessKind::Write && Hulls[A] && Print.Exact &&
        Print.Dimensions.empty())
      Written |= Print.Hull;
    else if (writes(A) || (Traits[A].ReadByInspect && !isUnwritten(A)))
      return {};
  }
  bool IsCheap = Written.bytes() <= estimateVisits(Plan.Native, Launch.Values.data()) / 4;
  return IsCheap ? Written : RangeSet();
}

/// Returns false, with the loop undone, if the range probe leaves a doubt.
bool Prober::runAndFindRanges(const RangeSet &Written,
                              const std::function<void(const Follower &)> &Execute) {
  constexpr std::uint64_t Piece = 64 << 10, Padding = 16;
  std::uint64_t Accesses = Traits.size(), Stop = abi::Finished;
  std::vector<std::uint64_t> Records(Launch.Sharers * (2 * Accesses + Padding));
  std::vector<ByteRange> Seen(Launch.Sharers * (Accesses + Padding));
  char *Saved = Launch.Scratch.reserve(Written.bytes());
  auto Copy = [&](bool Restores) {
    char *Next = Saved;
    for (ByteRange Run : Written) {
      std::uint64_t Pieces = (Run.size() + Piece - 1) / Piece;
      Launch.Threads.share(Launch.Sharers, Pieces, [&](unsigned, std::uint64_t Number) {
        char *Own = pointerTo(Run.Begin + Number * Piece), *Kept = Next + Number * Piece;
        copyBytes(Restores ? Own : Kept, Restores ? Kept : Own,
                  std::min(Piece, Run.size() - Number * Piece));
      });
      Next += Run.size();
    }
  };
  Copy(false);
  Execute([&](unsigned Thread, abi::Task Ran) {
    Ran.Record = Records.data() + Thread * (2 * Accesses + Padding);
    Ran.Status = &Stop;
    raiseStop(Stop, Launch.Code.FindRanges(&Ran));
    for (std::size_t A = 0; A < Accesses; ++A)
      if (ByteRange &Own = Seen[Thread * (Accesses + Padding) + A]; Traits[A].HasRange)
        Own = Own.hull(rangeOf(A, Ran.Record));
  });
  for (std::size_t A = 0; A < Accesses && Stop == abi::Finished; ++A) {
    ByteRange Hull;
    for (unsigned Thread = 0; Thread < Launch.Sharers; ++Thread)
      Hull = Hull.hull(Seen[Thread * (Accesses + Padding) + A]);
    if (Traits[A].HasRange && !writes(A))
      Hulls[A] = Hull;
  }
  bool Passed = std::ranges::all_of(Doubts, [this](const Doubt &D) { return isSettled(D); });
  if (!Passed)
    Copy(true);
  Launch.Scratch.trim();
  return Passed;
}

/// Whether a span of each sorted list overlap, in different iterations unless \p Ever.
static bool meet(std::span<const Span> A, std::span<const Span> B, bool Ever) {
  // Of the spans so far: the one that ends last, and the last end in any other iteration.
  struct Front {
    std::uint64_t End = 0, Iteration = AnyIteration, OtherEnd = 0;
  } Fronts[2];
  while (!A.empty() || !B.empty()) {
    bool Side = A.empty() || (!B.empty() && B[0].Bytes.Begin < A[0].Bytes.Begin);
    std::span<const Span> &List = Side ? B : A;
    auto [Bytes, Iteration] = List[0];
    List = List.subspan(1);
    if (Bytes.empty())
      continue;
    Front &Own = Fronts[Side], &Other = Fronts[!Side];
    bool Excused = !Ever && Iteration != AnyIteration && Iteration == Other.Iteration;
    if (Bytes.Begin < (Excused ? Other.OtherEnd : Other.End))
      return true;
    if (Iteration != Own.Iteration)
      Own.OtherEnd = std::max(Own.OtherEnd, std::min(Own.End, Bytes.End));
    if (Bytes.End > Own.End)
      Own = {Bytes.End, Iteration, Own.OtherEnd};
  }
  return false;
}

/// Rows that lie among each other on the heap overlap as a whole, but not one by one.
bool Prober::areIterationsApart() {
  std::uint64_t Count = Launch.count(0), Stop = abi::Finished;
  if (Launch.Ticks / Count < LongIteration || Count > MostSpans / Traits.size())
    return false;
  std::vector<std::vector<Span>> Spans(Traits.size());
  std::vector<std::size_t> Listed;
  for (const Doubt &D : Doubts)
    for (std::size_t A : {D.First, D.Cell.empty() ? D.Second : D.First}) {
      if (!Spans[A].empty())
        continue;
      Spans[A].assign(Traits[A].HasRange ? Count : 1,
                      {Hulls[A].value_or(ByteRange{0, UINT64_MAX}), AnyIteration});
      if (Traits[A].HasRange)
        Listed.push_back(A);
    }
  if (Listed.empty() || (Launch.MayDecline && Launch.Ticks / Count < Listed.size() * LongIteration))
    return false;

  std::uint64_t Words = 2 * Traits.size() + 16;
  std::vector<std::uint64_t> Records(Launch.Sharers * Words);
  Launch.Threads.share(Launch.Sharers, probeChunks(Launch), [&](unsigned Thread, auto Chunk) {
    abi::Task Call = probeTask(Launch, Chunk, Stop);
    Call.Record = Records.data() + Thread * Words;
    for (std::uint64_t End = Call.End[0]; Call.Begin[0] < End; ++Call.Begin[0]) {
      Call.End[0] = Call.Begin[0] + 1;
      raiseStop(Stop, Launch.Code.FindRanges(&Call));
      for (std::size_t A : Listed)
        Spans[A][Call.Begin[0]] = {rangeOf(A, Call.Record), Call.Begin[0]};
    }
  });
  Launch.Threads.share(Launch.Sharers, Listed.size(), [&](unsigned, std::uint64_t Position) {
    auto Begin = [](const Span &S) { return S.Bytes.Begin; };
    if (std::vector<Span> &List = Spans[Listed[Position]]; !std::ranges::is_sorted(List, {}, Begin))
      std::ranges::sort(List, {}, Begin);
  });
  return Stop == abi::Finished && std::ranges::none_of(Doubts, [&](const Doubt &D) {
           Span Cell[] = {{D.Cell, AnyIteration}};
           return meet(Spans[D.First], D.Cell.empty() ? std::span(Spans[D.Second]) : Cell, D.Ever);
         });
}

void Prober::inspect() {
  std::vector<Watch> Watches(Traits.size());
  for (const Doubt &D : Doubts)
    if (D.Cell.empty())
      Watches[D.First].Shadowed = Watches[D.Second].Shadowed = true;
    else
      Watches[D.First].Forbidden.push_back(D.Cell);
  if (std::optional<Race> Found = inspectEveryAddress(Launch, Watches))
    throw Refusal{explainStop(Plan, abi::FirstConflict + Found->Access)};
}

Probing Prober::run(bool MayFindRanges, const std::function<void(const Follower &)> &Execute) {
  for (const Conflict &C : Launch.Found.Conflicts) {
    auto Updates = [&](std::size_t A) { return Plan.Accesses[A].Kind == AccessKind::Update; };
    Doubt D = {C.First, C.Second, C.IsCell || Updates(C.First) || Updates(C.Second)};
    if (C.IsCell) {
      const abi::Node &Load = Plan.Nodes[C.Second];
      D.Cell = {Launch.Values[Load.A], Launch.Values[Load.A] + abi::sizeOf(Load.Ty)};
    }
    if (!isSettled(D))
      Doubts.push_back(D);
  }
  bool Required = !Doubts.empty() || !Plan.Exits.empty() || !canSpeculate() ||
                  (Launch.IsDryRun && Launch.Code.Inspect);
  // The range of an update decides how large its copies are.
  bool Useful = false;
  for (std::size_t A = 0; A < Traits.size(); ++A)
    Useful |= Plan.Accesses[A].Kind == AccessKind::Update && Launch.Sharers > 1 && !Hulls[A];
  if (!Required && (!Useful || !Launch.Code.FindRanges))
    return Probing::Needless;
  if (!Launch.Code.Inspect)
    throw Refusal{"its iterations may depend on each other"};
  if (Launch.MayDecline && Launch.Sharers == 1)
    return Probing::Declined;

  if (RangeSet Written = undoableWrites(); MayFindRanges && !Written.empty())
    if (runAndFindRanges(Written, Execute))
      return Probing::Ran;

  std::vector<Doubt> Conflicts = Doubts;
  if (MayFindRanges && canFindRanges()) {
    std::vector<std::optional<ByteRange>> Bounds = Hulls;
    findRanges();
    addDoubts(&abi::NativeAccess::ReadByFindRanges);
    std::erase_if(Doubts, [this](const Doubt &D) { return isSettled(D); });
    if (canSpeculate() && (Doubts.empty() || areIterationsApart()))
      return Probing::Passed;
    // The range probe may have been misled.
    Hulls = std::move(Bounds);
  }
  Doubts = std::move(Conflicts);
  addDoubts(&abi::NativeAccess::ReadByInspect);
  if (!Required)
    return Probing::Passed;
  std::uint64_t Visits = estimateVisits(Plan.Native, Launch.Values.data());
  if (Launch.MayDecline && Visits / (Launch.Sharers - 1) > Launch.Ticks / VisitTicks)
    return Probing::Declined;
  inspect();
  return Probing::Passed;
}

Probing probe(Job &Launch, bool MayFindRanges,
              const std::function<void(const Follower &)> &Execute) {
  return Prober(Launch).run(MayFindRanges, Execute);
}

} // namespace parloop::runtime::cpu
