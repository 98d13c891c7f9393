#include "runtime/execute/gpu/Stream.h"
#include "runtime/execute/gpu/Grid.h"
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
      : Attempt(Attempt), Plan(Attempt.Plan), Target(Attempt.Target),
        Used(Attempt.Marked.Record.Used) {}

  Course run();

private:
  /// Holds one chunk at a time.
  struct Arena {
    Lease Memory;
    ScratchMemory TwinMemory;
    char *Twin = nullptr;
  };

  void prepare();
  void divide(const Splitter &Parts);
  Grid gridFor(std::uint64_t Iterations) const;
  Arena &arenaOf(std::size_t Number) { return Arenas[Number % Arenas.size()]; }
  Transfer routeOf(std::size_t Number, const RangeSet &Ranges);
  void upload(std::size_t Number);
  void start(std::size_t Number);
  void download(std::size_t Number);
  Cause cause() const { return {Plan.File, Plan.Line, "launch in chunks"}; }

  Launch &Attempt;
  const abi::Plan &Plan;
  Accelerator &Target;
  Usage &Used;
  std::vector<Chunk> Chunks;
  std::array<Arena, 2> Arenas;
  Grid Threads;
  /// The host has been given some results, so the original loop can no longer run instead.
  std::atomic<bool> Delivered = false;
};

} // namespace

Grid Stream::gridFor(std::uint64_t Iterations) const {
  std::vector<std::uint64_t> Values = Attempt.Marked.Values;
  Values[Plan.Grid[0]] = Iterations;
  return chooseMainGrid(Plan, Values, Attempt.Found, Target.Driver->Info, Attempt.Code.Main);
}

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

void Stream::prepare() {
  Splitter Parts(Attempt.Marked, Attempt.Found);
  Attempt.Checked.Ready = {};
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
  // Every chunk of a reduction has this grid. One more record carries the sum so far.
  Threads = gridFor(Attempt.Marked.iterations());
  Attempt.makeResultBuffers(Threads.groupCount() + 1);
  divide(Parts);
  std::uint64_t Size = std::ranges::max(Chunks, {}, &Chunk::Size).Size;
  bool NeedsTwins =
      std::ranges::any_of(Chunks, [](const Chunk &C) { return !C.Moved.Inexact.empty(); });
  for (Arena &A : Arenas) {
    A.Memory = Target.Buffers.acquire(Size);
    A.Twin = NeedsTwins ? A.TwinMemory.reserve(Size) : nullptr;
  }
  Attempt.Memory.uploadInputs({Plan, Attempt.Needed});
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
  char *Twin = arenaOf(Number).Twin;
  Stager::Mover Fill = [&](ByteRange Host, char *Staged) {
    // What has been unmapped since the survey is nothing that the loop uses.
    if (C.Moved.Certain.contains(Host))
      copyBytes(Staged, pointerTo(Host.Begin), Host.size());
    else
      copyReadablePages(Staged, Host);
    forEachPart(C.Moved.Inexact, Host, [&](ByteRange Part, std::uint64_t Offset) {
      copyBytes(Twin + (Part.Begin - C.windowAt(Part.Begin).Origin), Staged + Offset, Part.size());
    });
  };
  Attempt.Data.Records.noteCopy(
      Used, Target.Copies.upload(routeOf(Number, C.Moved.Inputs | C.Moved.Inexact), Fill), cause());
}

void Stream::download(std::size_t Number) {
  const Chunk &C = Chunks[Number];
  const char *Twin = arenaOf(Number).Twin;
  Residency &Data = Attempt.Data;
  Stager::Mover Store = [&](ByteRange Host, char *Staged) {
    Delivered = true;
    forEachPart(C.Moved.Exact, Host,
                [&](ByteRange Part, std::uint64_t Offset) { Data.deliver(Part, Staged + Offset); });
    forEachPart(C.Moved.Inexact, Host, [&](ByteRange Part, std::uint64_t Offset) {
      Data.deliver(Part, Staged + Offset, Twin + (Part.Begin - C.windowAt(Part.Begin).Origin),
                   C.Moved.Granule);
    });
  };
  Data.Records.noteCopy(
      Used, Target.Copies.download(routeOf(Number, C.Moved.Exact | C.Moved.Inexact), Store),
      cause());
}

void Stream::start(std::size_t Number) {
  const Chunk &C = Chunks[Number];
  for (std::size_t Base = 0; Base < Plan.Bases.size(); ++Base)
    if (!C.BaseHulls[Base].empty())
      Attempt.Checked.Ready.Bases[Base] = {*arenaOf(Number).Memory,
                                           C.windowAt(C.BaseHulls[Base].Begin).Origin};
  Attempt.Part = C.Part;
  if (Plan.PartialWords == 0) {
    Threads = gridFor(C.Part.End - C.Part.First);
    return Attempt.start(Plan.Main, Attempt.Code.Main, Threads);
  }
  std::uint64_t Record = sizeof(std::uint64_t) * Plan.PartialWords, Groups = Threads.groupCount();
  if (Number != 0)
    Target.copy(*Attempt.Partials, Groups * Record, *Attempt.Partials, 0, Record);
  Attempt.start(Plan.Main, Attempt.Code.Main, Threads);
  Attempt.GroupCount = Groups + (Number != 0);
  Attempt.combinePartials();
}

Course Stream::run() {
  prepare();
  auto GiveUp = [&](std::string_view Reason) {
    if (Delivered || !Attempt.Memory.undo())
      throw Target.lostData(Reason);
  };
  try {
    upload(0);
    for (std::size_t Number = 0; Number < Chunks.size(); ++Number) {
      start(Number);
      if (Number != 0)
        download(Number - 1);
      if (Number + 1 < Chunks.size())
        upload(Number + 1);
      Target.finish();
    }
    Attempt.awaitResults();
    download(Chunks.size() - 1);
    Attempt.Memory.commit();
    Attempt.Marked.storeOutputs(Attempt.StatusWords, Attempt.Data);
  } catch (const DeviceError &Error) {
    GiveUp(Error.Reason);
    throw;
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
  return {Plan.Main.Name, Threads, Chunks.size()};
}

Course runInChunks(Launch &Attempt) { return Stream(Attempt).run(); }

} // namespace parloop::runtime
