#include "runtime/execute/gpu/Stream.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/gpu/Split.h"
#include "runtime/support/Errors.h"

#include <atomic>

namespace parloop::runtime {

/// Larger chunks are no faster, and leave the bus idle for longer at both ends.
static constexpr std::uint64_t PreferredArena = 256 << 20;

namespace {

class Stream {
public:
  explicit Stream(Launch &Attempt)
      : Attempt(Attempt), Call(Attempt.Call), Plan(Attempt.Plan), Target(Attempt.Target),
        Used(Call.Marked.Record.Used), Bases(Attempt.bases()) {}

  Outcome run();

private:
  /// Holds one chunk at a time.
  struct Arena {
    Lease Memory;
    ScratchMemory SnapshotMemory;
    char *Snapshot = nullptr;
  };

  void placeFixed(const Splitter &Parts);
  void prepare(const Splitter &Parts);
  void divide(const Splitter &Parts);
  Arena &arenaOf(std::size_t Number) { return Arenas[Number % Arenas.size()]; }
  Transfer routeOf(std::size_t Number, const RangeSet &Ranges);
  void upload(std::size_t Number);
  void start(std::size_t Number, RangeRunner &Runner);
  void download(std::size_t Number);
  Cause cause() const { return {Plan.File, Plan.Line, "launch in chunks"}; }

  Launch &Attempt;
  Request &Call;
  const abi::Plan &Plan;
  Accelerator &Target;
  Usage &Used;
  std::vector<BasePlace> &Bases;
  std::vector<Chunk> Chunks;
  std::array<Arena, 2> Arenas;
  bool MayStop = false;
  /// The host has been given some results, so the original loop can no longer run instead.
  std::atomic<bool> Delivered = false;
};

} // namespace

void Stream::divide(const Splitter &Parts) {
  const DeviceInfo &Info = Target.Driver->Info;
  std::uint64_t Most = std::min((Info.MemoryBytes - Target.Buffers.leasedBytes()) / Arenas.size(),
                                Info.MaxAllocation);
  try {
    Chunks = Parts.divide(std::min(Most, PreferredArena));
  } catch (const DeviceError &) {
    if (Most <= PreferredArena)
      throw;
    Chunks = Parts.divide(Most);
  }
}

void Stream::placeFixed(const Splitter &Parts) {
  Attempt.Needed = Parts.fixedReach();
  try {
    Attempt.arrange();
  } catch (const DeviceError &Error) {
    if (Error.OutOfMemory)
      throw DeviceError{
          "an array that it updates, or over which one iteration ranges widely, does not fit",
          true};
    throw;
  }
}

void Stream::prepare(const Splitter &Parts) {
  divide(Parts);
  std::uint64_t Size = std::ranges::max(Chunks, {}, &Chunk::Size).Size;
  bool NeedsSnapshots =
      std::ranges::any_of(Chunks, [](const Chunk &C) { return !C.Moved.Inexact.empty(); });
  for (Arena &A : Arenas) {
    A.Memory = Target.Buffers.acquire(Size);
    A.Snapshot = NeedsSnapshots ? A.SnapshotMemory.reserve(Size) : nullptr;
  }
  Attempt.Memory.uploadInputs({Plan, Attempt.Needed});
  if (MayStop)
    Attempt.Memory.takeBackup();
  Target.finish();
}

Transfer Stream::routeOf(std::size_t Number, const RangeSet &Ranges) {
  Transfer Route;
  for (const Chunk::Window &W : Chunks[Number].Windows) {
    for (ByteRange Range : Ranges.overlapping(W.Host)) {
      Range = Range.intersect(W.Host);
      Route.add(Range, *arenaOf(Number).Memory, Range.Begin - W.Origin, /*SpansGap=*/true);
    }
  }
  return Route;
}

/// Calls \p Visit with each part of \p Host that is in \p Set, and how far into \p Host it begins.
static void forEachPart(const RangeSet &Set, ByteRange Host, auto Visit) {
  for (ByteRange Range : Set.overlapping(Host))
    Visit(Range.intersect(Host), Range.intersect(Host).Begin - Host.Begin);
}

void Stream::upload(std::size_t Number) {
  const Chunk &C = Chunks[Number];
  char *Snapshot = arenaOf(Number).Snapshot;
  Stager::Mover Fill = [&](ByteRange Host, char *Staged) {
    // What has been unmapped since it was found readable is nothing that the loop uses.
    if (C.Moved.Certain.contains(Host))
      copyBytes(Staged, pointerTo(Host.Begin), Host.size());
    else
      copyReadablePages(Staged, Host);
    forEachPart(C.Moved.Inexact, Host, [&](ByteRange Part, std::uint64_t Offset) {
      copyBytes(Snapshot + (Part.Begin - C.windowAt(Part.Begin).Origin), Staged + Offset,
                Part.size());
    });
  };
  Call.Data.Records.noteCopy(
      Used, Target.Copies.upload(routeOf(Number, C.Moved.Inputs | C.Moved.Inexact), Fill), cause());
}

void Stream::download(std::size_t Number) {
  const Chunk &C = Chunks[Number];
  const char *Snapshot = arenaOf(Number).Snapshot;
  Residency &Data = Call.Data;
  Stager::Mover Store = [&](ByteRange Host, char *Staged) {
    Delivered = true;
    forEachPart(C.Moved.Exact, Host,
                [&](ByteRange Part, std::uint64_t Offset) { Data.deliver(Part, Staged + Offset); });
    forEachPart(C.Moved.Inexact, Host, [&](ByteRange Part, std::uint64_t Offset) {
      Data.deliver(Part, Staged + Offset, Snapshot + (Part.Begin - C.windowAt(Part.Begin).Origin),
                   C.Moved.Granule);
    });
  };
  Data.Records.noteCopy(
      Used, Target.Copies.download(routeOf(Number, C.Moved.Exact | C.Moved.Inexact), Store),
      cause());
}

void Stream::start(std::size_t Number, RangeRunner &Runner) {
  const Chunk &C = Chunks[Number];
  for (std::size_t Base = 0; Base < Plan.Bases.size(); ++Base)
    if (!C.BaseHulls[Base].empty())
      Bases[Base] = {*arenaOf(Number).Memory, C.windowAt(C.BaseHulls[Base].Begin).Origin};
  Runner.run(C.Part);
}

Outcome Stream::run() {
  Attempt.resetPreparation();
  if (hasPagedBase(Plan))
    cannotSplit("it follows stored pointers");
  Reach Entire = findReach(Plan, Call.found(), UINT64_MAX, Call.Data.present());
  Guard Checks(Attempt.Arguments, Entire, Attempt.Code);
  if (Checks.inspects())
    cannotSplit("its addresses depend on its data");
  Splitter Parts(Call, Entire);
  MayStop = Checks.isWatched() || Plan.productMayNeedUndo();
  if (MayStop && !Parts.canRunAgain())
    cannotSplit("it may stop early, after it has overwritten what it reads");
  placeFixed(Parts);
  Checks.prepare(Attempt.Memory, Attempt.windows());
  // The chunks take all the memory, so there is none for the scratch buffers of parts.
  Circumstances Given = Attempt.circumstances(Checks.separation());
  Given.Needed = &Entire;
  Given.HasRoom = false;
  std::uint64_t Allowed = allowedStrategies(Given);
  Schedule Chosen = layOut(Given, Attempt.choose(Given, Allowed));
  Steps Whole(Attempt.Arguments, Chosen);
  Slices Runner(Whole, Call, Target, Chosen.Iterate, Attempt.sliceSeconds(), Attempt.Code.Pace,
                Plan.ReordersFloats);
  prepare(Parts);
  Outcome Ran = Attempt.describe(Chosen, Chosen.Iterate.gridFor(Chunks[0].Part.size()));
  Ran.Chunks = Chunks.size();
  double Start = now();
  auto GiveUp = [&](std::string_view Reason) {
    if (Delivered || !Attempt.Memory.undo())
      throw Target.lostData(Reason);
  };
  try {
    upload(0);
    for (std::size_t Number = 0; Number < Chunks.size(); ++Number) {
      start(Number, Runner);
      if (Number != 0)
        download(Number - 1);
      if (Number + 1 < Chunks.size())
        upload(Number + 1);
      if (std::uint32_t Stop = Whole.awaitResults(); Stop != abi::Finished) {
        Attempt.Memory.undo();
        throwStop(Plan, Stop);
      }
    }
    download(Chunks.size() - 1);
    Attempt.Memory.commit();
  } catch (const DeviceError &Error) {
    GiveUp(Error.Reason);
    throw;
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
  Ran.Seconds = now() - Start;
  return Ran;
}

Outcome runInChunks(Launch &Attempt) { return Stream(Attempt).run(); }

} // namespace parloop::runtime
