#include "runtime/execute/cpu/Tracking.h"
#include "parloop/abi/Shadow.h"
#include "runtime/check/Reasons.h"
#include "runtime/support/Errors.h"

#include <bit>
#include <cstdlib>
#include <cstring>

namespace parloop::runtime::cpu {

// Further values of abi::Stop.
static constexpr std::uint32_t OutOfMemory = 2U << 28, FirstUnreadable = 3U << 28,
                               WroteUnwatched = 4U << 28, LeftLikelyHull = 5U << 28;

namespace {

/// Zeroed memory for one run. Fresh pages are slow to get, above all on many threads, so it takes
/// from the scratch memory as much as the last run needed.
class Blocks {
public:
  explicit Blocks(Job &Launch) : Launch(Launch) {
    // Another launch may run while this one is paused, and must find other memory.
    Memory.swap(Launch.Scratch);
    Start = Memory.reserve(Launch.Past.TrackedBytes);
  }
  Blocks(const Blocks &) = delete;
  ~Blocks() {
    Launch.Past.TrackedBytes = Used;
    Memory.trim();
    Memory.swap(Launch.Scratch);
  }

  /// The block that \p Slot points to, which \p Fill prepares if it is new. Null if memory has run
  /// out.
  template <typename T> T *provide(std::atomic<T *> &Slot, std::size_t Bytes, auto Fill) {
    T *Seen = Slot.load(std::memory_order_acquire);
    if (Seen) [[likely]]
      return Seen;
    std::uint64_t At = Used.fetch_add(Bytes, std::memory_order_relaxed);
    T *New = static_cast<T *>(At + Bytes <= Memory.size() ? std::memset(Start + At, 0, Bytes)
                                                          : std::calloc(1, Bytes));
    if (New && Fill(New) && Slot.compare_exchange_strong(Seen, New))
      return New;
    release(New);
    return Seen;
  }

  template <typename T> T *provide(std::atomic<T *> &Slot, std::size_t Bytes) {
    return provide(Slot, Bytes, [](T *) { return true; });
  }

  void release(void *Block) const {
    if (addressOf(Block) - addressOf(Start) >= Memory.size())
      std::free(Block);
  }

private:
  Job &Launch;
  ScratchMemory Memory;
  char *Start = nullptr;
  alignas(128) std::atomic<std::uint64_t> Used = 0;
};

struct Page {
  /// When tracking by runs: a bit for each byte that is in a run, then one for each that is read.
  std::atomic<std::uint64_t *> Shadow;
  /// The page as the loop has left it so far, and then as it was.
  std::atomic<char *> Copies;
  std::atomic<bool> IsReadable;
  /// It has a cell that is in doubt, or bytes that are read without a visit.
  std::atomic<bool> IsDelicate;
};

/// A record for each page of the address space, made on first use by any thread.
class PageMap {
public:
  static constexpr unsigned LevelBits = 9, Levels = 5;

  explicit PageMap(Blocks &Memory) : Memory(Memory) {}
  PageMap(const PageMap &) = delete;
  ~PageMap() {
    walk(Root, Levels, 0, /*Frees=*/true, [this](std::uint64_t, Page &Own) {
      Memory.release(Own.Shadow);
      Memory.release(Own.Copies);
    });
  }

  /// Null if memory has run out.
  Page *find(std::uint64_t Number) {
    Link *Slot = &Root;
    for (unsigned Level = Levels - 1; Level != 0; --Level) {
      auto *Table = static_cast<Link *>(Memory.provide(*Slot, sizeof(Link) << LevelBits));
      if (!Table)
        return nullptr;
      Slot = Table + (Number >> (Level * LevelBits)) % (1 << LevelBits);
    }
    auto *Pages = static_cast<Page *>(Memory.provide(*Slot, sizeof(Page) << LevelBits));
    return Pages ? Pages + Number % (1 << LevelBits) : nullptr;
  }

  /// In ascending order.
  void forEach(const auto &Visit) { walk(Root, Levels, 0, /*Frees=*/false, Visit); }

private:
  using Link = std::atomic<void *>;

  void walk(void *Table, unsigned Depth, std::uint64_t Prefix, bool Frees, const auto &Visit) {
    for (unsigned I = 0; Table && I < 1 << LevelBits; ++I)
      if (Depth == 1)
        Visit(Prefix << LevelBits | I, static_cast<Page *>(Table)[I]);
      else
        walk(static_cast<Link *>(Table)[I], Depth - 1, Prefix << LevelBits | I, Frees, Visit);
    if (Frees)
      Memory.release(Table);
  }

  Blocks &Memory;
  Link Root = nullptr;
};

/// What is done about one access.
struct Watch {
  unsigned Size = 0;
  std::uint32_t Base = 0;
  bool Writes = false, Claims = false, IsBaseWritten = false;
  abi::ClaimRule Rule = {};
  /// Claims rest on its staying within this.
  ByteRange Likely = Everywhere;
  /// The cells that it must not touch.
  RangeSet Cells = {};
};

/// One run of the loop.
class Tracker final : public WriteBuffer {
public:
  Tracker(Job &Launch, std::span<const Watch> Watches, std::span<const std::uint8_t> Watched,
          TrackingOptions Options);

  void start(const Partition &Cuts, unsigned) override { Boxes = &Cuts; }
  void run(unsigned Thread, std::uint64_t Chunk, abi::Routine Code, abi::Task Call) override;
  void commit() override;

  /// Of the access that raised Stop.
  ByteRange Culprit;

private:
  struct Visitor : abi::Task {
    Tracker &Owner;
    /// The pages that accesses have last been in, which they seldom leave.
    mutable std::pair<std::uint64_t, Page *> Recent[32] = {};
    /// By base: the last iteration that has had a run in it, and that run.
    mutable std::vector<std::pair<std::uint64_t, ByteRange>> Runs = {};
  };

  std::uint64_t visit(const Visitor &By, std::uint64_t Access, std::uint64_t Iteration,
                      std::uint64_t Address, std::uint64_t Bits);
  std::uint32_t enter(std::uint64_t Access, std::uint64_t Number, Page *&Found);
  bool claim(std::uint64_t *Words, const Watch &Own, std::uint64_t Iteration, std::uint64_t Bits);
  bool mark(ByteRange Bytes, bool IsExclusive);
  bool extend(ByteRange &Run, ByteRange Bytes);

  Job &Launch;
  const std::span<const Watch> Watches;
  const std::span<const std::uint8_t> Watched;
  const TrackingOptions Options;
  const Partition *Boxes = nullptr;
  /// The hulls of the reads that are not watched, and those with the cells.
  RangeSet Unwatched, Delicate;
  /// A shadow word has room for a value of 4 bytes.
  unsigned GranuleShift = 2, NarrowestWrite = 8;
  Blocks Memory;
  PageMap Pages;
};

} // namespace

Tracker::Tracker(Job &Launch, std::span<const Watch> Watches, std::span<const std::uint8_t> Watched,
                 TrackingOptions Options)
    : Launch(Launch), Watches(Watches), Watched(Watched), Options(Options), Memory(Launch),
      Pages(Memory) {
  OwnCode = Launch.Code.Track;
  WantsOrder = true;
  for (std::size_t A = 0; A < Watches.size(); ++A) {
    const Watch &Own = Watches[A];
    Delicate |= Own.Cells;
    if (!Watched[A])
      Unwatched |= Launch.hullOf(A);
    else if (Own.Claims)
      GranuleShift = std::min<unsigned>(GranuleShift, std::countr_zero(Own.Size));
    if (Own.Writes)
      NarrowestWrite = std::min(NarrowestWrite, Own.Size);
  }
  Delicate |= Unwatched;
}

/// Returns a Stop.
std::uint32_t Tracker::enter(std::uint64_t Access, std::uint64_t Number, Page *&Found) {
  if (Number >> (PageMap::Levels * PageMap::LevelBits) != 0)
    return FirstUnreadable + Access;
  Found = Pages.find(Number);
  if (!Found)
    return OutOfMemory;
  if (Found->IsReadable.load(std::memory_order_acquire))
    return abi::Finished;
  ByteRange Bytes = {Number * HostPageSize, (Number + 1) * HostPageSize};
  if (!isReadable(Bytes))
    return FirstUnreadable + Access;
  Found->IsDelicate = Delicate.overlaps(Bytes);
  Found->IsReadable = true;
  return abi::Finished;
}

bool Tracker::claim(std::uint64_t *Words, const Watch &Own, std::uint64_t Iteration,
                    std::uint64_t Bits) {
  unsigned Width = 8 << GranuleShift;
  std::uint64_t Owner = Own.Rule.First + Own.Rule.PerOwner * Iteration;
  bool HasValue = Own.Writes && Own.Rule.PerOwner != 0;
  for (std::uint64_t &Word : std::span(Words, Own.Size >> GranuleShift)) {
    std::uint64_t Claim = Owner | (HasValue ? Bits << (64 - Width) : 0), Next = 0;
    std::uint64_t Old = std::atomic_ref(Word).load(std::memory_order_relaxed);
    do
      Next = abi::nextShadow(Old, Claim);
    while (Next != 0 && Next != Old && !std::atomic_ref(Word).compare_exchange_weak(Old, Next));
    if (Next == 0)
      return false;
    Bits >>= Width;
  }
  return true;
}

/// Returns false if \p Bytes meet a run, or if \p IsExclusive, any marks at all.
bool Tracker::mark(ByteRange Bytes, bool IsExclusive) {
  constexpr std::uint64_t Words = HostPageSize / 64;
  std::uint64_t *Bits = nullptr;
  for (std::uint64_t At = Bytes.Begin, End = 0; At < Bytes.End; At = End) {
    if (!Bits || At % HostPageSize == 0) {
      Page *In = Pages.find(At / HostPageSize);
      if (Bits = In ? Memory.provide(In->Shadow, 2 * Words * sizeof *Bits) : nullptr; !Bits)
        return false;
    }
    End = std::min(Bytes.End, At / 64 * 64 + 64);
    std::uint64_t Mask = UINT64_MAX >> (64 - (End - At)) << At % 64;
    std::atomic_ref Owned(Bits[At / 64 % Words]), Read(Bits[Words + At / 64 % Words]);
    if (!IsExclusive && (Read & Mask) != Mask)
      Read |= Mask;
    if (IsExclusive ? (Owned.fetch_or(Mask) & Mask) != 0 || (Read & Mask) != 0
                    : (Owned & Mask) != 0)
      return false;
  }
  return true;
}

bool Tracker::extend(ByteRange &Run, ByteRange Bytes) {
  constexpr std::uint64_t LongestRun = 256 << 20;
  ByteRange Old = Run.empty() ? ByteRange{Bytes.Begin, Bytes.Begin} : Run;
  Run = Run.hull(Bytes);
  return Run == Old || (Run.size() <= LongestRun && !Delicate.overlaps(Run) &&
                        mark({Run.Begin, Old.Begin}, true) && mark({Old.End, Run.End}, true));
}

std::uint64_t Tracker::visit(const Visitor &By, std::uint64_t Access, std::uint64_t Iteration,
                             std::uint64_t Address, std::uint64_t Bits) {
  const Watch &Own = Watches[Access];
  ByteRange Bytes = {Address, Address + Own.Size};
  auto Fail = [&](std::uint32_t Why) -> std::uint64_t {
    if (Stop.raise(Why))
      Culprit = Bytes;
    return 0;
  };
  std::uint64_t Number = Address / HostPageSize, Offset = Address % HostPageSize;
  if ((Address & (Own.Size - 1)) != 0)
    return Fail(FirstUnreadable + Access);
  auto &[Last, In] = By.Recent[Access % std::size(By.Recent)];
  if (!In || Last != Number) {
    Last = Number;
    if (std::uint32_t Why = Stop.isRaised() ? abi::GaveUp : enter(Access, Number, In))
      return Fail(Why);
  }
  if (!Own.Likely.contains(Bytes))
    return Fail(LeftLikelyHull);
  if (In->IsDelicate.load(std::memory_order_relaxed)) {
    if (Own.Cells.overlaps(Bytes))
      return Fail(abi::FirstConflict + Access);
    if (Own.Writes && Unwatched.overlaps(Bytes))
      return Fail(WroteUnwatched);
  }
  bool InRun = Options.ByRuns && Own.Claims && Own.IsBaseWritten;
  By.Missed->Size = 0;
  if (InRun) {
    auto &[Owner, Run] = By.Runs[Own.Base];
    if (std::exchange(Owner, Iteration) != Iteration)
      Run = {};
    if (!extend(Run, Bytes))
      return Fail(abi::FirstConflict + Access);
    ByteRange Granted = Run.intersect({Address - Offset, Address - Offset + HostPageSize});
    *By.Missed = {Own.Base, Granted.Begin, Granted.size()};
  } else if (Own.Claims && Options.ByRuns) {
    if (!mark(Bytes, /*IsExclusive=*/false))
      return Fail(abi::FirstConflict + Access);
  } else if (Own.Claims) {
    std::uint64_t *Shadow =
        Memory.provide(In->Shadow, sizeof *Shadow * (HostPageSize >> GranuleShift));
    if (!Shadow)
      return Fail(OutOfMemory);
    if (!claim(Shadow + (Offset >> GranuleShift), Own, Iteration, Bits))
      return Fail(abi::FirstConflict + Access);
  }
  if (!Own.Writes && !InRun) {
    char *Copy = In->Copies.load(std::memory_order_acquire);
    return Copy ? addressOf(Copy + Offset) : Address;
  }
  char *Copy = Memory.provide(In->Copies, 2 * HostPageSize, [&](char *New) {
    copyBytes(New, pointerTo(Address - Offset), HostPageSize);
    copyBytes(New + HostPageSize, New, HostPageSize);
    return true;
  });
  return Copy ? addressOf(Copy + Offset) : Fail(OutOfMemory);
}

void Tracker::run(unsigned, std::uint64_t Chunk, abi::Routine Code, abi::Task Box) {
  Visitor Call = {Box, *this};
  abi::Miss Granted;
  Call.Runs.resize(Options.ByRuns ? Launch.Plan.Bases.size() : 0);
  Call.Missed = &Granted;
  Call.Status = &Stop.Code;
  Call.Watched = Watched.data();
  Call.Visit = [](const abi::Task *Self, auto... Operands) {
    const auto &By = *static_cast<const Visitor *>(Self);
    return By.Owner.visit(By, Operands...);
  };
  Stop.raise(Boxes->run(Chunk, Code, Call));
}

void Tracker::commit() {
  std::vector<std::pair<std::uint64_t, const char *>> Copies;
  Pages.forEach([&](std::uint64_t Number, const Page &Own) {
    if (Own.Copies)
      Copies.emplace_back(Number * HostPageSize, Own.Copies);
  });
  if (Options.Withheld) {
    for (auto [Address, Copy] : Copies)
      Options.Withheld->note({Address, Address + HostPageSize}, Copy, Copy + HostPageSize);
    return;
  }
  Launch.Threads.share(Copies.size() < 16 ? 1 : Launch.Sharers, Copies.size(),
                       [&](unsigned, std::uint64_t Position) {
                         auto [Address, Copy] = Copies[Position];
                         storeChanges(pointerTo(Address), Copy, Copy + HostPageSize, HostPageSize,
                                      NarrowestWrite);
                       });
}

/// With \p Guesses, only the doubts that the likely hulls leave need claims.
static std::vector<Watch> watchesFor(Job &Launch, bool AllowsEqualStores, bool Guesses) {
  std::vector<Watch> Watches;
  std::vector<std::optional<ByteRange>> Sure = Launch.Hulls;
  for (const abi::Access &A : Launch.Plan.Accesses) {
    std::size_t Number = Watches.size();
    Watches.push_back({.Size = A.Size,
                       .Base = A.Base,
                       .Writes = A.Kind != abi::AccessKind::Read,
                       .Rule = abi::claimRuleOf(A.Kind, A.Family, AllowsEqualStores)});
    if (Guesses && !Sure[Number])
      Launch.Hulls[Number] = Watches.back().Likely =
          Launch.LikelyHulls[Number].value_or(Everywhere);
  }
  std::vector<bool> IsWritten(Launch.Plan.Bases.size());
  for (const Watch &Own : Watches)
    if (Own.Writes)
      IsWritten[Own.Base] = true;
  for (Watch &Own : Watches)
    Own.IsBaseWritten = IsWritten[Own.Base];
  std::vector<Doubt> Doubts = listDoubts(Launch);
  Launch.Hulls = std::move(Sure);
  if (!Doubts.empty() && (Launch.count(0) > abi::MaxShadowOwners ||
                          Launch.Plan.Bases.size() > abi::FirstOwner - abi::FirstUpdate))
    throw Refusal{"it is too large to test for conflicts between its iterations"};
  for (const Doubt &D : Doubts)
    if (D.Cell.empty())
      Watches[D.First].Claims = Watches[D.Second].Claims = true;
    else
      Watches[D.First].Cells |= D.Cell;
  return Watches;
}

/// A read goes straight to memory until some write lands in its hull.
static std::vector<std::uint8_t> firstWatched(const Job &Launch, std::span<const Watch> Watches) {
  std::vector<std::uint8_t> Watched(Watches.size());
  for (std::size_t A = 0; A < Watches.size(); ++A)
    Watched[A] = Watches[A].IsBaseWritten || !Watches[A].Cells.empty() || !isSafeToRead(Launch, A);
  return Watched;
}

bool reworksArray(const Job &Launch, std::span<const Doubt> Doubts) {
  const abi::Plan &Plan = Launch.Plan;
  auto Misleads = [&](std::size_t A) {
    const abi::NativeAccess &Own = Plan.Native.Accesses[A];
    return Own.Follows == abi::Precedence::Anything && (Own.IsProbed || !Launch.Code.FindRanges);
  };
  return Launch.Code.Track && std::ranges::any_of(Doubts, [&](const Doubt &D) {
           return D.Cell.empty() && Plan.Accesses[D.First].Base == Plan.Accesses[D.Second].Base &&
                  (Misleads(D.First) || Misleads(D.Second));
         });
}

bool trackByRuns(Job &Launch, const Runner &Execute) {
  std::vector<Watch> Watches = watchesFor(Launch, false, /*Guesses=*/false);
  std::vector<std::uint8_t> Watched = firstWatched(Launch, Watches);
  ++Launch.Inspections;
  Tracker Run(Launch, Watches, Watched, {.ByRuns = true});
  return Execute(&Run);
}

std::optional<Race> track(Job &Launch, const Runner &Execute, TrackingOptions Options) {
  const abi::Plan &Plan = Launch.Plan;
  std::vector<Watch> Watches =
      watchesFor(Launch, Options.AllowsEqualStores, !Launch.LikelyHulls.empty());
  std::vector<std::uint8_t> Watched = firstWatched(Launch, Watches);
  for (;;) {
    ++Launch.Inspections;
    Tracker Run(Launch, Watches, Watched, Options);
    if (Execute(&Run))
      return std::nullopt;
    auto Stop = static_cast<std::uint32_t>(Run.Stop.Code);
    if (Stop == OutOfMemory)
      throw std::bad_alloc();
    if (Stop < abi::FirstConflict)
      throwStop(Plan, Stop);
    if (Stop < OutOfMemory)
      return Race{Stop - abi::FirstConflict, Run.Culprit.Begin, !Plan.Native.Speculates};
    if (Stop == LeftLikelyHull) {
      Watches = watchesFor(Launch, Options.AllowsEqualStores, /*Guesses=*/false);
      continue;
    }
    if (Stop != WroteUnwatched)
      throw Refusal{explainUnreadable(Plan.Accesses[Stop - FirstUnreadable])};
    for (std::size_t A = 0; A < Watches.size(); ++A)
      Watched[A] = Watched[A] || Launch.hullOf(A).overlaps(Run.Culprit);
  }
}

} // namespace parloop::runtime::cpu
