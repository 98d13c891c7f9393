#include "runtime/execute/cpu/Staging.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/cpu/Windows.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime::cpu {

/// A few buffers of this size leave most of the second cache to the loop.
static constexpr std::uint64_t ChunkBytes = 32 << 10;
/// With no more than this for each thread, it is better that they keep their usual chunks.
static constexpr std::uint64_t CachedBytes = 128 << 10;
/// A buffer is aligned as its array is, and shares no pair of cache lines with the next.
static constexpr std::uint64_t Alignment = 128;
/// How much more than the bytes of the arrays the buffers of all chunks may hold.
static constexpr std::uint64_t MostRedundancy = 4;

static std::uint64_t magnitude(std::int64_t Stride) {
  return Stride < 0 ? -static_cast<std::uint64_t>(Stride) : Stride;
}

static ByteRange bytesOf(const Lattice &Points, const Box &Part) {
  std::uint64_t Begin = Points.Origin, Size = Points.Size;
  for (unsigned Level = 0; Level < abi::MaxGridLevels; ++Level) {
    std::int64_t Stride = Points.Strides[Level];
    Begin += Stride * (Stride < 0 ? Part[Level].End - 1 : Part[Level].First);
    Size += magnitude(Stride) * (Part[Level].size() - 1);
  }
  return {Begin, Begin + Size};
}

/// Whether the iterations in \p Part leave no hole in their bytes of \p Filled.
static bool isDense(const Lattice &Filled, const Box &Part, const Box &Whole) {
  std::uint64_t Run = Filled.Size;
  for (unsigned Level = abi::MaxGridLevels; Level-- != 0;) {
    std::uint64_t Stride = magnitude(Filled.Strides[Level]), Count = Part[Level].size();
    // A guard may pick one iteration of a level that the address ignores.
    if (Stride == 0 ? Count != Whole[Level].size() : Count > 1 && Stride > Run)
      return false;
    Run += Stride * (Count - 1);
  }
  return Filled.Size != 0;
}

/// An empty level counts as one iteration, which is right for what lies outside it.
static Box gridOf(const Job &Launch) {
  Box Whole;
  for (unsigned Level = 0; Level < abi::MaxGridLevels; ++Level)
    Whole[Level] = {0, std::max<std::uint64_t>(Launch.Common.End[Level], 1)};
  return Whole;
}

namespace {

/// One run of the loop.
class ChunkBuffers final : public WriteBuffer {
public:
  ChunkBuffers(Job &Launch, std::span<const StagedBase> Written, bool Speculates);
  ChunkBuffers(const ChunkBuffers &) = delete;
  ~ChunkBuffers() override {
    Memory.trim();
    Memory.swap(Launch.Scratch);
  }

  void start(const Partition &Boxes, unsigned Threads) override;
  void run(unsigned Thread, std::uint64_t Chunk, abi::Routine Code, abi::Task Call) override;
  void commit() override;

private:
  static constexpr std::uint32_t None = UINT32_MAX;

  struct ChunkState {
    std::uint32_t Slot = None, Next = None;
    bool HasPassed = false;
  };

  struct alignas(Alignment) ThreadState {
    /// Its chunks that are still held, linked by Next.
    std::uint32_t Oldest = None, Newest = None;
    /// Its chunks that have been stored, whose slots are free. Likewise linked.
    std::uint32_t Stored = None;
  };

  /// The part of one base in one chunk.
  struct Piece {
    ByteRange Host;
    /// Every byte of this is written. If it is empty, the changes are found by comparing.
    ByteRange Filled;
    char *New, *Old;
  };

  void forEachPiece(std::uint64_t Chunk, auto Visit) const;
  void storeBefore(ThreadState &Own, std::uint64_t Chunk);
  std::uint64_t advanceFront();

  Job &Launch;
  const std::span<const StagedBase> Written;
  const Box Whole;
  std::uint64_t Bytes = 0, SlotBytes = 0;
  /// Another launch may run while this one is paused, and must find other memory.
  ScratchMemory Memory;
  char *Slots = nullptr;
  const Partition *Boxes = nullptr;
  std::vector<ChunkState> Chunks;
  std::vector<ThreadState> Threads;
  /// The bases of each thread, and the distance from one thread's to the next.
  std::vector<std::uint64_t> Bases;
  std::size_t BasesApart = 0;
  /// All chunks before Front have passed.
  alignas(Alignment) std::atomic<std::uint64_t> Front = 0;
  std::atomic<std::uint32_t> UsedSlots = 0;
};

} // namespace

ChunkBuffers::ChunkBuffers(Job &Launch, std::span<const StagedBase> Written, bool Speculates)
    : Launch(Launch), Written(Written), Whole(gridOf(Launch)) {
  Memory.swap(Launch.Scratch);
  for (const StagedBase &Own : Written)
    Bytes += Own.Hull.size();
  CommitsEarly = std::ranges::none_of(Written, &StagedBase::IsRead);
  // A chunk beyond an exit may not end until the one with the exit has run.
  WantsOrder = Speculates || (CommitsEarly && Bytes > CachedBytes * Launch.Sharers);
  FewestChunks = Bytes / ChunkBytes;
}

void ChunkBuffers::start(const Partition &Cuts, unsigned Sharers) {
  Boxes = &Cuts;
  Box Largest = Cuts.largest(Whole);
  for (const StagedBase &Own : Written)
    SlotBytes += 2 * (bytesOf(Own.Touched, Largest).size() / Alignment + 2) * Alignment;
  std::uint64_t Padding = Written.size() * 4 * Alignment;
  if (Cuts.chunks() >= None ||
      SlotBytes - Padding > (4 * MostRedundancy * Bytes + (1 << 20)) / Cuts.chunks())
    return void(Stop.raise(abi::GaveUp));
  try {
    Slots = Memory.reserve(SlotBytes * Cuts.chunks());
  } catch (const std::bad_alloc &) {
    return void(Stop.raise(abi::GaveUp));
  }
  Chunks.resize(Cuts.chunks());
  Threads.resize(Sharers);
  BasesApart = Launch.Plan.Bases.size() + Alignment / sizeof(std::uint64_t);
  Bases.resize(Sharers * BasesApart);
}

void ChunkBuffers::forEachPiece(std::uint64_t Chunk, auto Visit) const {
  Box Part = Boxes->boxOf(Chunk, Whole);
  char *Next = Slots + Chunks[Chunk].Slot * SlotBytes;
  for (const StagedBase &Own : Written) {
    ByteRange Host = bytesOf(Own.Touched, Part).intersect(Own.Hull);
    ByteRange Filled = isDense(Own.Filled, Part, Whole) ? bytesOf(Own.Filled, Part) : ByteRange();
    std::uint64_t Size = (Host.size() / Alignment + 2) * Alignment;
    char *New = Next + Host.Begin % Alignment;
    Visit(Own, Piece{Host, Filled, New, New + Size});
    Next += Filled.empty() ? 2 * Size : Size;
  }
}

void ChunkBuffers::storeBefore(ThreadState &Own, std::uint64_t Chunk) {
  while (Own.Oldest != None && Own.Oldest < Chunk) {
    std::uint32_t Ready = Own.Oldest;
    forEachPiece(Ready, [](const StagedBase &Base, const Piece &P) {
      if (P.Filled.empty())
        storeChanges(pointerTo(P.Host.Begin), P.New, P.Old, P.Host.size(), Base.Granule);
      else
        copyBytes(pointerTo(P.Filled.Begin), P.New + (P.Filled.Begin - P.Host.Begin),
                  P.Filled.size());
    });
    Own.Oldest = std::exchange(Chunks[Ready].Next, std::exchange(Own.Stored, Ready));
  }
}

/// Returns how many chunks have passed that make up whole iterations of the marked loop.
std::uint64_t ChunkBuffers::advanceFront() {
  std::uint64_t Known = Front.load(), Passed = Known;
  while (Passed < Chunks.size() && std::atomic_ref(Chunks[Passed].HasPassed).load())
    ++Passed;
  if (Passed != Known)
    Front.compare_exchange_strong(Known, Passed);
  return Boxes->boundaryBefore(Passed);
}

void ChunkBuffers::run(unsigned Thread, std::uint64_t Chunk, abi::Routine Code, abi::Task Call) {
  ThreadState &Own = Threads[Thread];
  if (Own.Stored == None) {
    Chunks[Chunk].Slot = UsedSlots++;
  } else {
    Chunks[Chunk].Slot = Chunks[Own.Stored].Slot;
    Own.Stored = Chunks[Own.Stored].Next;
  }
  std::uint64_t *Moved = Bases.data() + Thread * BasesApart;
  std::copy_n(std::exchange(Call.Bases, Moved), Launch.Plan.Bases.size(), Moved);
  forEachPiece(Chunk, [&](const StagedBase &Base, const Piece &P) {
    Moved[Base.Base] += addressOf(P.New) - P.Host.Begin;
    if (Base.IsRead || P.Filled.empty())
      copyBytes(P.New, pointerTo(P.Host.Begin), P.Host.size());
    if (P.Filled.empty())
      copyBytes(P.Old, P.New, P.Host.size());
  });

  abi::Miss Missed;
  Call.Missed = &Missed;
  Call.Status = &Stop.Code;
  if (std::uint32_t Raised = Boxes->run(Chunk, Code, Call))
    return void(Stop.raise(Raised, Missed));
  (Own.Oldest == None ? Own.Oldest : Chunks[Own.Newest].Next) = Chunk;
  Own.Newest = Chunk;
  if (!CommitsEarly || !(WantsOrder || Launch.Sharers == 1))
    return;
  std::atomic_ref(Chunks[Chunk].HasPassed).store(true);
  storeBefore(Own, advanceFront());
}

void ChunkBuffers::commit() {
  bool IsMuch = UsedSlots * SlotBytes > ChunkBytes;
  Launch.Threads.share(IsMuch ? Launch.Sharers : 1, Threads.size(),
                       [&](unsigned, std::uint64_t Owner) { storeBefore(Threads[Owner], None); });
}

/// The bytes that \p Runs, which move alike, make up between them; none if they leave a hole.
static Lattice join(std::vector<Lattice> Runs) {
  std::ranges::sort(Runs, {}, &Lattice::Origin);
  Lattice Whole = Runs[0];
  for (const Lattice &Next : Runs) {
    if (Next.Origin - Whole.Origin > Whole.Size)
      return {};
    Whole.Size = std::max(Whole.Size, Next.Origin - Whole.Origin + Next.Size);
  }
  return Whole;
}

bool Staging::addBase(std::uint32_t Base) {
  const abi::Plan &Plan = Launch.Plan;
  Box Whole = gridOf(Launch);
  StagedBase New = {Base};
  std::vector<Lattice> Stores;
  bool HasOtherStores = false;
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A) {
    const Footprint &Print = Launch.Found.Footprints[A];
    if (Plan.Accesses[A].Base != Base || Print.Hull.empty())
      continue;
    const Lattice &Own = Print.Points;
    if (New.Hull.empty())
      New.Touched = Own;
    if (Own.Size == 0 || Own.Strides != New.Touched.Strides)
      return false;
    ByteRange Both = ByteRange{Own.Origin, Own.Origin + Own.Size}.hull(
        {New.Touched.Origin, New.Touched.Origin + New.Touched.Size});
    New.Touched = {Own.Strides, Both.Begin, Both.size()};
    New.Hull = New.Hull.hull(Print.Hull);
    New.IsRead |= !Launch.writes(A);
    if (!Launch.writes(A))
      continue;
    New.Granule = std::min(New.Granule, Plan.Accesses[A].Size);
    if (Own.IsFull && bytesOf(Own, Whole) == Print.Hull)
      Stores.push_back(Own);
    else
      HasOtherStores = true;
  }
  if (Stores.empty() && !HasOtherStores)
    return true;
  if (!Stores.empty())
    New.Filled = join(std::move(Stores));
  // A store that may not happen does not matter among bytes that are all written anyway.
  if (HasOtherStores && New.Filled.Size != New.Touched.Size)
    New.Filled = {};
  // Where the marked loop goes along rows, each chunk would need nearly the whole array.
  Box First = Whole;
  First[0] = {0, 1};
  if (bytesOf(New.Touched, First).size() / MostRedundancy > New.Hull.size() / Whole[0].size())
    return false;
  Written.push_back(New);
  return true;
}

std::optional<Staging> Staging::plan(Job &Launch, std::span<const Doubt> Doubts) {
  const abi::Plan &Plan = Launch.Plan;
  const std::vector<abi::NativeAccess> &Traits = Plan.Native.Accesses;
  if (!Plan.Native.MayStage || Launch.Found.MayExitPlainly)
    return std::nullopt;
  Staging New(Launch);
  std::vector<bool> IsWritten(Plan.Bases.size());
  for (std::size_t A = 0; A < Traits.size(); ++A)
    if (Launch.writes(A))
      IsWritten[Plan.Accesses[A].Base] = true;
  for (std::uint32_t Base = 0; Base < Plan.Bases.size(); ++Base)
    if (IsWritten[Base] && !New.addBase(Base))
      return std::nullopt;

  for (const StagedBase &Own : New.Written) {
    for (std::size_t A = 0; A < Traits.size(); ++A)
      if (Plan.Accesses[A].Base != Own.Base && !Traits[A].IsCompared &&
          Launch.hullOf(A).overlaps(Own.Hull))
        return std::nullopt;
    New.Forbidden |= Own.Hull;
  }
  for (const Doubt &D : Doubts) {
    if (!Traits[D.First].IsCompared && !Traits[D.Second].IsCompared)
      return std::nullopt;
    if (!D.Cell.empty())
      New.Forbidden |= D.Cell;
  }
  return New;
}

std::uint64_t Staging::ticks() const {
  constexpr std::uint64_t Overhead = 1000 * abi::TicksPerNanosecond;
  bool IsKept = std::ranges::any_of(Written, &StagedBase::IsRead);
  Box Whole = gridOf(Launch);
  std::uint64_t Ticks = Overhead;
  for (const StagedBase &Own : Written)
    Ticks += Own.Hull.size() * ((isDense(Own.Filled, Whole, Whole) ? 1 : 6) + (IsKept ? 4 : 0));
  return Ticks;
}

/// Whether all that is read without a window is readable.
bool Staging::isSafe() const {
  const std::vector<abi::NativeAccess> &Traits = Launch.Plan.Native.Accesses;
  Box Whole = gridOf(Launch);
  for (const StagedBase &Own : Written) {
    bool IsFilled = isDense(Own.Filled, Whole, Whole) && bytesOf(Own.Filled, Whole) == Own.Hull;
    bool IsCopied = Own.IsRead || !IsFilled || Launch.Plan.Grid.size() > 1;
    if (IsCopied && (!IsFilled || Launch.Found.MayExit) && !Launch.proveReadable(Own.Hull))
      return false;
  }
  for (std::size_t A = 0; speculates() && A < Traits.size(); ++A)
    if (!Launch.writes(A) && !Traits[A].IsCompared && !isSafeToRead(Launch, A))
      return false;
  return true;
}

bool Staging::run(const Runner &Execute) const {
  if (!isSafe())
    return false;
  Windows Allowed(Launch, &abi::NativeAccess::IsCompared, Forbidden, speculates());
  // As far as a strategy is concerned, such a read shares no byte with anything.
  std::vector<std::optional<ByteRange>> Hulls = Launch.Hulls;
  for (std::size_t A = 0; A < Hulls.size(); ++A)
    if (Launch.Plan.Native.Accesses[A].IsCompared)
      Launch.Hulls[A] = ByteRange();
  for (;;) {
    ChunkBuffers Buffers(Launch, Written, speculates());
    if (Execute(&Buffers))
      return true;
    std::uint64_t Stop = Buffers.Stop.Code;
    if (Stop < abi::MissedWindow)
      throwStop(Launch.Plan, Stop);
    if (Stop != abi::MissedWindow || !Allowed.admit(Buffers.Stop.Missed))
      break;
  }
  Launch.Hulls = std::move(Hulls);
  return false;
}

} // namespace parloop::runtime::cpu
