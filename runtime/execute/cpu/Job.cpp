#include "runtime/execute/cpu/Job.h"
#include "parloop/abi/Windows.h"
#include "runtime/execute/Assumptions.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime::cpu {

static const abi::NativeCode &codeOf(const abi::Plan &Plan, const std::uint64_t *Slots) {
  if (!Plan.Native.Failure.empty())
    throw Refusal{Plan.Native.Failure};
  return *reinterpret_cast<const abi::NativeCode *>(pointerTo(Slots[Plan.Native.Slot]));
}

Job::Job(const abi::Plan &Plan, std::span<const std::uint64_t> Values, const Findings &Found,
         const std::uint64_t *Slots, ThreadPool &Threads, const Pool &Private,
         ScratchMemory &Scratch, Experience &Past)
    : Plan(Plan), Values(Values), Found(Found), Code(codeOf(Plan, Slots)), Threads(Threads),
      Private(Private), Scratch(Scratch), Past(Past), Hulls(Plan.Accesses.size()),
      OpenWindows(Code.Track ? Plan.Bases.size() * abi::NativeWindowRows : 0) {
  Words.reserve(Plan.Native.Arguments.size() + Plan.Bases.size());
  for (abi::NodeId Id : Plan.Native.Arguments)
    Words.push_back(Values[Id]);
  for (const abi::Base &B : Plan.Bases)
    Words.push_back(B.Paged ? 0 : Values[B.Address]);
  Common.Arguments = Words.data();
  Common.Bases = Words.data() + Plan.Native.Arguments.size();
  Common.Pool = Private.sliceOf(0);
  Common.Status = &NoStop;
  Common.MayExitPlainly = Found.MayExitPlainly;
  Common.Windows = OpenWindows.data();
  for (unsigned Level = 0; Level < Plan.Grid.size(); ++Level)
    Common.End[Level] = count(Level);
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
    if (Found.Footprints[A].Bounded && !Plan.Bases[Plan.Accesses[A].Base].Paged)
      Hulls[A] = Found.Footprints[A].Hull;
}

bool Job::updatesNeedCopies() const {
  const std::vector<abi::Access> &All = Plan.Accesses;
  for (std::size_t A = 0; A < All.size(); ++A)
    for (std::size_t B = 0; updates(A) && B <= A; ++B)
      if (All[A].IsAtomic ||
          (All[A].Base != All[B].Base && commute(All[A], All[B]) && mayOverlap(A, B)))
        return true;
  return false;
}

ByteRange Job::hullOf(std::size_t A, Iterations Part) const {
  if (PartHulls.empty() || !Plan.Native.Accesses[A].HasRange)
    return hullOf(A);
  ByteRange Hull;
  for (std::size_t Chunk = std::ranges::upper_bound(PartEnds, Part.First) - PartEnds.begin();
       Chunk < PartEnds.size() && (Chunk == 0 || PartEnds[Chunk - 1] < Part.End); ++Chunk)
    Hull = Hull.hull(PartHulls[Chunk * Hulls.size() + A]);
  return Hull;
}

abi::Task Job::taskFor(unsigned Thread) const {
  abi::Task Own = Common;
  Own.Pool = Private.sliceOf(Thread);
  return Own;
}

IndependentLevels Job::independentLevels() const {
  return Found.independentLevels(
      [this](std::size_t A, std::size_t B) { return !mayOverlap(A, B); });
}

void Job::moveBases(std::span<std::uint64_t> Bases, std::span<const ByteRange> BaseHulls,
                    ByteRange Old, std::uint64_t New) {
  std::uint64_t Shift = New - Old.Begin;
  for (std::size_t Base = 0; Base < Bases.size(); ++Base)
    Bases[Base] += Old.overlaps(BaseHulls[Base]) ? Shift : 0;
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
    if (auto &Hull = Hulls[A]; Hull && Old.overlaps(BaseHulls[Plan.Accesses[A].Base]))
      *Hull = {Hull->Begin + Shift, Hull->End + Shift};
}

bool Job::proveReadable(ByteRange Bytes) const {
  constexpr std::uint64_t Piece = 2 << 20;
  if (Bytes.empty() || Readable.contains(Bytes))
    return true;
  std::atomic<bool> Holds = UserSpace.contains(Bytes);
  // In rounds, so that a wild range fails before much of it is faulted in.
  for (std::uint64_t Next = Bytes.Begin; Holds && Next < Bytes.End; Next += 64 * Piece) {
    std::uint64_t Pieces = std::min<std::uint64_t>((Bytes.End - Next + Piece - 1) / Piece, 64);
    Threads.share(Sharers, Pieces, [&](unsigned, std::uint64_t Number) {
      if (Holds &&
          !isReadable(Bytes.intersect({Next + Number * Piece, Next + (Number + 1) * Piece})))
        Holds = false;
    });
  }
  if (Holds)
    Readable |= alignOutwards(Bytes, HostPageSize);
  return Holds;
}

Partition Job::cutMarkedLoop(unsigned Workers, std::uint64_t Longest) const {
  constexpr std::uint64_t MostChunks = 1 << 16;
  abi::NativeLevel Marked[] = {{.Ranged = true}};
  return {
      Common.End, Marked,
      std::clamp<std::uint64_t>(count(0) / Longest, Workers == 1 ? 1 : 8 * Workers, MostChunks)};
}

std::vector<std::size_t> Job::writesInPlace() const {
  auto IsRead = [&](ByteRange Bytes) {
    for (std::size_t A = 0; A < Hulls.size(); ++A)
      if (Plan.Accesses[A].Kind == abi::AccessKind::Read && hullOf(A).overlaps(Bytes))
        return true;
    return false;
  };
  std::vector<std::size_t> Writes;
  for (std::size_t A = 0; A < Hulls.size(); ++A)
    if (Plan.Accesses[A].Kind == abi::AccessKind::Write && IsRead(hullOf(A)))
      Writes.push_back(A);
  return Writes;
}

} // namespace parloop::runtime::cpu
