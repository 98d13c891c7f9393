#include "runtime/execute/cpu/CpuExecutor.h"
#include "runtime/check/Reasons.h"
#include "runtime/device/DeviceList.h"
#include "runtime/execute/Assumptions.h"
#include "runtime/execute/Flatten.h"
#include "runtime/execute/cpu/Checks.h"
#include "runtime/execute/cpu/Copies.h"
#include "runtime/execute/cpu/RowCopies.h"
#include "runtime/support/FloatState.h"

#include <bit>
#include <numeric>

namespace parloop::runtime::cpu {

static constexpr std::uint64_t Microsecond = 1000 * abi::TicksPerNanosecond;
/// The least work for which a running thread, a new thread and a chunk are worth having.
static constexpr std::uint64_t ThreadTicks = 4 * Microsecond, StartTicks = 200 * Microsecond,
                               ChunkTicks = 4 * Microsecond;
/// A launch can pause only between chunks, so they are no longer than this. Tiles run many times
/// faster than the guess, and need wide chunks.
static constexpr std::uint64_t LongestChunk = 20'000 * Microsecond,
                               LongestTiled = 32 * LongestChunk;
/// Of a reduction, whose chunks must not depend on the threads if its bits are not to.
static constexpr std::uint64_t UsualRecords = 1024, MostChunks = 1 << 20;
/// A loop of unknown length may be far longer than the guess, so it always has this many.
static constexpr std::uint64_t UnevenChunks = 64;

/// Threads are started once the work that went without them would have paid for it. A number that
/// the user has set is taken at its word.
unsigned CpuExecutor::sharersFor(std::uint64_t Ticks) {
  if (Cores.Chosen.Threads != 0)
    return Cores.threads();
  std::uint64_t Wanted = Ticks / ThreadTicks, Running = Cores.startedThreads();
  // Loops that follow each other find their data in the caches only if they divide it alike.
  if (Wanted <= Running)
    return Wanted >= 4 && 4 * Wanted >= Running ? Running : std::max<std::uint64_t>(Wanted, 1);
  UnsharedTicks = std::min(UnsharedTicks + Ticks, MaxThreads * StartTicks);
  Wanted = std::min(Wanted, std::max(Running, UnsharedTicks / StartTicks));
  return Wanted == 1 ? 1 : std::min<std::uint64_t>(Wanted, Cores.threads());
}

static constexpr std::size_t LineBytes = 64;

static void prefetch(const void *Object, std::size_t Bytes) {
  for (std::size_t Offset = 0; Offset < Bytes; Offset += LineBytes)
    __builtin_prefetch(static_cast<const char *>(Object) + Offset);
}

/// Makes whatever the loop may touch current on the host.
static void claimForHost(const Request &Call) {
  const abi::Plan &Plan = Call.Plan;
  for (std::size_t A = 0; A < Plan.Accesses.size() && !Call.Data.present().empty(); ++A) {
    const Footprint &Print = Call.found().Footprints[A];
    bool Known = Print.Bounded && !Plan.Bases[Plan.Accesses[A].Base].Paged;
    Call.Data.claim(Known ? Print.Hull : ByteRange{0, UINT64_MAX},
                    Plan.Accesses[A].Kind == abi::AccessKind::Read ? Intent::Read : Intent::Write,
                    {Plan.File, Plan.Line, "launch on the CPU"});
  }
}

/// Runs the steps of a strategy over the chunks of a launch.
class CpuExecutor::Execution {
public:
  Execution(CpuExecutor &Owner, Request &Call, Job &Launch, WriteBuffer *Buffer)
      : Owner(Owner), Call(Call), Launch(Launch), Native(Launch.Plan.Native), Buffer(Buffer),
        Way(chooseStrategy()),
        Code(hasOwnCode() ? Buffer->OwnCode : Launch.Code.at(Way.Steps[0].Code)), Boxes(cutStep()),
        Records(Boxes.chunks() * Native.RecordWords), Unmerged(Private ? Boxes.chunks() : 0) {
    // Another launch may run while this one is paused, and must find other memory.
    TileMemory.swap(Owner.TileMemory);
  }
  Execution(const Execution &) = delete;
  ~Execution() { TileMemory.swap(Owner.TileMemory); }

  void run(Outcome &Ran);

private:
  bool hasOwnCode() const { return Buffer && Buffer->OwnCode; }
  bool isStopped() const { return Buffer && Buffer->Stop.isRaised(); }
  bool makeCopies() { return Private.emplace(Launch, Owner.CopyMemory).exist(); }
  const abi::Strategy &chooseStrategy();
  bool iterates(std::size_t Position) const {
    return Position < Way.Steps.size() && Way.Steps[Position].Kind == abi::StepKind::Iterate;
  }
  std::uint64_t wantedChunks() const;
  Partition cutStep() const;
  bool runStep();
  abi::Task makeTask(unsigned Thread);
  void runChunk(unsigned Thread, std::uint64_t Chunk);
  void runWhileShort();
  bool runSupervised(Supervisor &Watcher);
  void runUntilPause(Supervisor &Watcher, std::vector<std::uint64_t> &Pending);
  void mergeCopies(bool IsPrefix);
  void combine(std::uint64_t Chunks);

  CpuExecutor &Owner;
  Request &Call;
  Job &Launch;
  const abi::NativePlan &Native;
  WriteBuffer *const Buffer;
  std::optional<Copies> Private;
  Spills Aside;
  const abi::Strategy &Way;
  const abi::Routine Code;
  /// The one that is running. If several iterate, none has updates and only the last reductions.
  std::size_t Step = 0;
  Partition Boxes;
  std::vector<std::uint64_t> Records;
  /// By chunk: whether its updates are in the private copies.
  std::vector<std::uint8_t> Unmerged;
  ThreadPool *Helpers = &Launch.Threads;
  ScratchMemory TileMemory;
  char *Tiles = nullptr;
  /// How many chunks have run. Unless a supervisor lets them run in any order, they are the first.
  std::uint64_t Done = 0;
  double Start = 0;
};

/// Nests that have no form for the widest vectors are slower on each thread, and gain only threads.
static bool nestsGainOnlyThreads(const abi::Plan &Plan) {
  return std::ranges::none_of(Plan.Strategies, [](const abi::Strategy &Way) {
    return runsNests(Way) && Way.Steps[0].Code == abi::NativeCode::WidestNestsIndex;
  });
}

const abi::Strategy &CpuExecutor::Execution::chooseStrategy() {
  Separation Known = {Launch.independentLevels(), [this](std::size_t A, std::size_t B) {
                        const std::vector<abi::Access> &All = Launch.Plan.Accesses;
                        return !Launch.mayOverlap(A, B) ||
                               (Launch.Rows &&
                                Launch.Rows->areInterleaved(All[A].Base, All[B].Base));
                      }};
  bool NeedsCopies = Launch.updatesNeedCopies();
  auto IsAllowed = [&](const abi::Strategy &Next) {
    return Next.Target == abi::Target::Cpu &&
           Next.Assumes.Instructions <= Owner.Cores.Instructions &&
           (!hasOwnCode() || Next.Steps[0].Code == abi::NativeCode::GeneralIndex) &&
           (!Buffer || !runsNests(Next)) &&
           assumptionsHold(Launch.Plan, Next.Assumes, Launch.Values, Launch.Found, Known);
  };
  auto IsPreferred = [&](const abi::Strategy &Next) { return runsNests(Next) && IsAllowed(Next); };
  bool SkipsFast = Owner.PrefersNests && std::ranges::any_of(Launch.Plan.Strategies, IsPreferred);
  // The bits of a sum depend on the form, which then must not follow the number of threads.
  std::uint64_t Threads = Owner.Cores.threads();
  bool SkipsNests = !SkipsFast && Launch.Plan.Accuracy == abi::Accuracy::Exact &&
                    Native.RecordWords == 0 &&
                    (Launch.count(0) >= 2 * Threads || Launch.count(0) % Threads == 0) &&
                    nestsGainOnlyThreads(Launch.Plan);
  for (const abi::Strategy &Next : Launch.Plan.Strategies) {
    if ((runsNests(Next) ? SkipsNests : SkipsFast) || !IsAllowed(Next))
      continue;
    if (!Next.Assumes.PrivateUpdates ||
        (!NeedsCopies && (Launch.Sharers == 1 || Launch.AreUpdatesApart)) || makeCopies())
      return Next;
    // An atomic update takes several times as long, so it needs as many times the threads to pay.
    // Fewer threads also keep the form of the loop on which a reduction's bits depend.
    unsigned Fewer = std::max(Private->affordable(), 1U);
    Private.reset();
    if (Launch.Sharers >= 8 * Fewer && Native.RecordWords == 0 && !SkipsFast)
      continue;
    if (NeedsCopies) {
      unsigned All = std::exchange(Launch.Sharers, Fewer);
      if (makeCopies())
        return Next;
      Private.reset();
      Launch.Sharers = All;
      SkipsFast = false;
      continue;
    }
    Launch.Sharers = Fewer;
    if (Fewer > 1 && !makeCopies()) {
      Private.reset();
      Launch.Sharers = 1;
    }
    return Next;
  }
  throw Refusal{"its plan is damaged"};
}

std::uint64_t CpuExecutor::Execution::wantedChunks() const {
  std::uint64_t Affordable = (Native.Uneven ? 8 : 1) * Launch.Ticks / ChunkTicks;
  const std::vector<abi::NativeLevel> &Levels = Way.Steps[Step].Levels;
  // Such chunks had best be large, and there are as many more as there are tiles.
  if (std::ranges::any_of(Levels, &abi::NativeLevel::Overhead)) {
    std::uint64_t Fewest = std::min(Launch.Ticks / LongestTiled / 4, UsualRecords);
    if (Native.RecordWords != 0)
      return std::bit_floor(
          std::max(Fewest, std::clamp<std::uint64_t>(Affordable / 64, 1, UnevenChunks)));
    std::uint64_t Rounds = Native.Uneven && Launch.Sharers > 1 ? 4 : 1;
    return Launch.Sharers * std::max(Rounds, std::bit_floor(Fewest / Launch.Sharers));
  }
  if (Native.RecordWords != 0)
    return std::clamp<std::uint64_t>(
        std::bit_floor(Affordable), Native.Uneven ? UnevenChunks : 16,
        std::clamp(Launch.Ticks / LongestChunk, UsualRecords, MostChunks));
  bool IsTiled = std::ranges::any_of(Levels, &abi::NativeLevel::Tile);
  std::uint64_t Fewest =
      std::max(Launch.Ticks, Call.MeasuredTicks) / (IsTiled ? LongestTiled : LongestChunk);
  Fewest = std::min(Fewest - Fewest % Launch.Sharers, MostChunks);
  if (Buffer)
    Fewest = std::max(Fewest, std::min(Buffer->FewestChunks, MostChunks));
  if (Launch.Sharers == 1)
    return std::max(Fewest, Native.Uneven ? UnevenChunks : 1);
  std::uint64_t Least = Native.Uneven ? 8 : 1, Most = Native.Uneven ? 64 : 16;
  return std::max(Fewest, Launch.Sharers * std::clamp<std::uint64_t>(
                                               Affordable / 4 / Launch.Sharers, Least, Most));
}

Partition CpuExecutor::Execution::cutStep() const {
  const std::vector<abi::NativeLevel> &Levels = Way.Steps[Step].Levels;
  return runsNests(Way) ? Partition::ofNest(Launch.Values, Launch.count(0), Levels, wantedChunks())
                        : Partition(Launch.Common.End, Levels, wantedChunks());
}

abi::Task CpuExecutor::Execution::makeTask(unsigned Thread) {
  abi::Task Box = Launch.taskFor(Thread);
  Box.Step = Step;
  Box.Spills = this;
  Box.Spill = [](void *Erased, std::uint64_t Address, std::uint64_t Size, double Old, double Term) {
    auto &Self = *static_cast<Execution *>(Erased);
    return Self.Aside.take(Self.Private ? Self.Private->originalOf(Address) : Address, Size, Old,
                           Term);
  };
  return Box;
}

void CpuExecutor::Execution::runChunk(unsigned Thread, std::uint64_t Chunk) {
  abi::Task Box = makeTask(Thread);
  Box.Record = Records.data() + Chunk * Native.RecordWords;
  Box.Scratch = Tiles ? Tiles + std::uint64_t{Thread} * Native.ScratchBytes : nullptr;
  if (Private) {
    Box.Bases = Private->basesOf(Thread, runsNests(Way) ? Iterations{0, Launch.count(0)}
                                                        : Boxes.markedPart(Chunk));
    Unmerged[Chunk] = true;
  }
  if (!Buffer)
    Boxes.run(Chunk, Code, Box);
  else if (!isStopped())
    Buffer->run(Thread, Chunk, Code, Box);
}

/// Times the first chunks of a loop whose length is unknown, and gives it more threads if the rest
/// is worth them.
void CpuExecutor::Execution::runWhileShort() {
  // After that, a supervisor should have its say.
  double Noticeable = Call.Watcher ? Call.Watcher->Period : 1e-3;
  for (double Taken = 0; Done < Boxes.chunks() && Launch.Sharers == 1 && Taken < Noticeable;) {
    for (std::uint64_t Pause = std::min(2 * Done + 1, Boxes.chunks()); Done < Pause; ++Done)
      runChunk(0, Done);
    Taken = now() - Start;
    // Anything may hold up a few microseconds.
    if (auto Ticks = static_cast<std::uint64_t>(Taken / TickSeconds); Ticks > 4 * ThreadTicks)
      Launch.Sharers = std::min(Owner.sharersFor(Ticks / Done * (Boxes.chunks() - Done)),
                                Launch.Private.slices());
  }
}

/// Leaves in \p Pending the chunks that have not run.
void CpuExecutor::Execution::runUntilPause(Supervisor &Watcher,
                                           std::vector<std::uint64_t> &Pending) {
  constexpr std::uint64_t Finished = UINT64_MAX;
  std::atomic<bool> Pausing = false;
  std::atomic<std::uint64_t> Taken = 0;
  double Asked = now();
  Helpers->share(Launch.Sharers, Pending.size(), [&](unsigned Thread, std::uint64_t Position) {
    if (Pausing.load(std::memory_order_relaxed))
      return;
    // The pool gives each thread a stretch of its own, but a device can only take over a suffix.
    if (Watcher.MayTakeOver || (Buffer && Buffer->WantsOrder))
      Position = Taken++;
    runChunk(Thread, std::exchange(Pending[Position], Finished));
    if (Thread != 0 || now() - Asked < Watcher.Period)
      return;
    Asked = now();
    // The chunks that the other threads have taken are half done, on average.
    double Chunks =
        static_cast<double>(Done + Taken) - (Taken != 0 ? (Launch.Sharers - 1) / 2.0 : 0);
    if (Watcher.wantsPause(std::max(Chunks, 1.0) / static_cast<double>(Boxes.chunks()),
                           Asked - Start))
      Pausing = true;
  });
  Done += std::erase(Pending, Finished);
}

/// Returns false if the supervisor has taken over.
bool CpuExecutor::Execution::runSupervised(Supervisor &Watcher) {
  std::vector<std::uint64_t> Pending(Boxes.chunks() - Done);
  std::iota(Pending.begin(), Pending.end(), Done);
  Watcher.MayTakeOver &= (!Buffer || Buffer->CommitsEarly) && !iterates(1);
  for (bool InOrder = true;;) {
    InOrder &= Watcher.MayTakeOver;
    runUntilPause(Watcher, Pending);
    if (InOrder) {
      // Chunks that cut an inner level must make up whole iterations of the marked loop.
      std::uint64_t More = Boxes.chunksToBoundary(Done);
      Helpers->share(Launch.Sharers, More,
                     [&](unsigned Thread, std::uint64_t Chunk) { runChunk(Thread, Done + Chunk); });
      Pending.erase(Pending.begin(), Pending.begin() + static_cast<std::ptrdiff_t>(More));
      Done += More;
    }
    if (Pending.empty() || isStopped())
      return true;
    mergeCopies(/*IsPrefix=*/InOrder);
    if (!Unmerged.empty() && !makeCopies()) {
      if (Launch.updatesNeedCopies())
        throw std::bad_alloc();
      Private.reset();
      Launch.Sharers = 1;
    }
    std::optional<Iterations> Rest;
    if (InOrder) {
      if (Buffer)
        Buffer->commit();
      combine(Done);
      Rest = {Boxes.firstIteration(Done), Launch.count(0)};
    }
    double Paused = now();
    if (Watcher.pause(Rest))
      return false;
    // A GPU may have been sent what the threads go on to write.
    claimForHost(Call);
    Start += now() - Paused;
  }
}

/// With \p IsPrefix, the chunks so far are the first ones, so a sum that overflows truly does.
void CpuExecutor::Execution::mergeCopies(bool IsPrefix) {
  if (Private && !Private->merge(Aside)) {
    // One thread repeats the chunks on the arrays themselves, with the routine that spills.
    Private.reset();
    std::vector<std::uint64_t> Unused(Native.RecordWords);
    abi::Task Box = makeTask(0);
    Box.Record = Unused.data();
    for (std::uint64_t Chunk = 0; Chunk < Unmerged.size(); ++Chunk)
      if (Unmerged[Chunk])
        Boxes.run(Chunk, Launch.Code.General, Box);
  }
  std::ranges::fill(Unmerged, false);
  Aside.restore(IsPrefix);
}

void CpuExecutor::Execution::combine(std::uint64_t Chunks) {
  for (const abi::Step &Next : std::span(Way.Steps).subspan(1)) {
    if (Next.Kind != abi::StepKind::Combine)
      continue;
    abi::Task All = Launch.Common;
    All.End[0] = Chunks;
    All.Record = Records.data();
    All.Status = Call.Status.data();
    Launch.Code.at(Next.Code)(&All);
  }
}

/// Returns false if a supervisor has taken over.
bool CpuExecutor::Execution::runStep() {
  if (Call.Watcher)
    return runSupervised(*Call.Watcher);
  std::atomic<std::uint64_t> Taken = 0;
  bool InOrder = Buffer && Buffer->WantsOrder;
  // A helper finds all these in the caller's cache, and would otherwise wait for each in turn.
  const abi::Task *Common = &Launch.Common;
  const std::uint64_t *Arguments = Common->Arguments;
  Helpers->share(Launch.Sharers, Boxes.chunks() - Done,
                 [this, Common, Arguments, InOrder, &Taken](unsigned Thread, std::uint64_t Chunk) {
                   prefetch(this, sizeof *this);
                   prefetch(Common, sizeof *Common);
                   prefetch(Arguments, 2 * LineBytes);
                   runChunk(Thread, Done + (InOrder ? Taken++ : Chunk));
                 });
  return true;
}

void CpuExecutor::Execution::run(Outcome &Ran) {
  // Without a buffer, the original loop must be able to run over the results.
  if (Launch.Plan.HasProduct && !Buffer &&
      (Launch.Plan.hasAccess(abi::AccessKind::Update) || !Launch.writesInPlace().empty()))
    throw Refusal{"it changes data in place, so it could not start again if a product overflows"};
  bool IsTimed = Call.IsTimed || Call.Watcher || Native.Uneven;
  Start = IsTimed ? now() : 0;
  bool MayGrow = Native.Uneven && Native.Updated.empty() && Launch.Sharers == 1;
  if (MayGrow || Launch.Sharers > 1)
    Helpers = &Owner.Cores.pool();
  unsigned MostThreads = MayGrow ? Helpers->size() : Launch.Sharers;
  if (Buffer)
    Buffer->start(Boxes, MostThreads);
  try {
    Tiles =
        TileMemory.reserve(runsNests(Way) ? std::uint64_t{MostThreads} * Native.ScratchBytes : 0);
  } catch (const std::bad_alloc &) {
    throw Refusal{"the host has no memory for its tiles"};
  }
  if (MayGrow)
    runWhileShort();
  Ran.WasTakenOver = !runStep();
  while (iterates(Step + 1)) {
    ++Step;
    Boxes = cutStep();
    Records.resize(Boxes.chunks() * Native.RecordWords);
    Done = 0;
    runStep();
  }
  if (isStopped())
    return;
  Ran.Threads = std::min<std::uint64_t>(Launch.Sharers, Boxes.chunks());
  Ran.Seconds = IsTimed ? now() - Start : -1;
  if (Ran.WasTakenOver) {
    Ran.Seconds *= static_cast<double>(Boxes.chunks()) / static_cast<double>(Done);
    return;
  }
  mergeCopies(/*IsPrefix=*/true);
  combine(Boxes.chunks());
  if (auto Stop = static_cast<std::uint32_t>(Call.Status[0]); Stop != abi::Finished)
    throwStop(Launch.Plan, Stop);
  if (Buffer)
    Buffer->commit();
  Ran.Seconds = IsTimed ? now() - Start : -1;
  if (!Call.IsDescribed)
    return;
  Ran.DeviceText = concat("cpu (", nameOf(Way.Assumes.Instructions), ")");
  Ran.GridText = concat(Boxes.chunks(), runsNests(Way) ? " tile" : " chunk",
                        Boxes.chunks() == 1 ? " on " : "s on ", Ran.Threads,
                        Ran.Threads == 1 ? " thread" : " threads");
}

std::optional<Race> CpuExecutor::findRace(const abi::Plan &Plan,
                                          std::span<const std::uint64_t> Values,
                                          const Findings &Found, const std::uint64_t *Slots) {
  // One thread meets conflicts in the order of the original, before they can mislead it.
  Experience None;
  Pool Private(Plan, Values, 1, PoolMemory);
  Job Launch(Plan, Values, Found, Slots, Alone, Private, Scratch, None);
  std::vector<std::uint64_t> Record(Plan.Native.RecordWords);
  Launch.Common.Record = Record.data();
  Partition Whole = Launch.cutMarkedLoop(1);
  auto Execute = [&](WriteBuffer *Buffer) {
    Buffer->start(Whole, 1);
    Buffer->run(0, 0, Buffer->OwnCode, Launch.Common);
    return !Buffer->Stop.isRaised();
  };
  FloatStateGuard Floats;
  return track(Launch, Execute, {.AllowsEqualStores = false});
}

Outcome CpuExecutor::run(Request &Call) {
  std::optional<Request> Flat = flatten(Call, abi::Target::Cpu, PrefersNests);
  const Request &Form = Flat ? *Flat : Call;
  const abi::Plan &Plan = Form.Plan;
  std::uint64_t Ticks = Form.ticks();
  if (Call.IsDecisive && Plan.hasInspector() && Ticks >= 8 * ThreadTicks)
    warmUp();
  unsigned Sharers = sharersFor(std::max(Ticks, Call.MeasuredTicks));
  // A thread that loses its processor to a driver's compiler holds up all the others. A long launch
  // can bear that, and would miss the threads once the compiler is done.
  if (unsigned Occupied = Cores.Occupied; Occupied != 0 && Sharers > 2 && Ticks < LongestTiled)
    Sharers = std::min(Sharers, std::max(Cores.threads(), Occupied + 2) - Occupied);
  // A loop of unknown length may be given more threads as it runs.
  Pool Private(Plan, Form.Values, Plan.Native.Uneven ? Cores.threads() : Sharers, PoolMemory);
  Sharers = std::min(Sharers, Private.slices());
  Job Launch(Plan, Form.Values, Form.found(), Call.Slots, Sharers == 1 ? Alone : Cores.pool(),
             Private, Scratch, memoIn<Experience>(Form.Marked.ForCpu));
  Launch.Rows = Form.Rows.get();
  Launch.Sharers = Sharers;
  Launch.Ticks = Ticks;
  Launch.MayDecline = Call.MayDecline;
  Launch.SecondsForSpans = Call.SecondsForSpans;
  Launch.MayProbe = Cores.Instructions != InstructionSet::Baseline;
  claimForHost(Call);
  FloatStateGuard Floats;
  Call.Status.assign(Plan.StatusWords, 0);

  Outcome Ran = {.Device = CpuLabel, .Kernel = Plan.Kernels[0].Name};
  unsigned Started = Cores.startedThreads();
  auto Execute = [&](WriteBuffer *Buffer) {
    Ran.Declined = Call.IsDecisive && Call.MayDecline && !Launch.Invests &&
                   Launch.ProbeSeconds > secondsOf(Ticks);
    if (Ran.Declined)
      return true;
    Execution Chunks(*this, Call, Launch, Buffer);
    try {
      Chunks.run(Ran);
    } catch (const std::bad_alloc &) {
      if (Buffer)
        throw;
      throw FatalError{"parloop: error: the host is out of memory", /*LostData=*/true};
    }
    return !Buffer || !Buffer->Stop.isRaised();
  };
  // What is to be withheld must not be seen by a signal handler or by another thread.
  if (Call.Data.Withheld && Call.Watcher && !Call.Watcher->OnlyStops)
    Call.Watcher = nullptr;
  Usage &Used = Call.Marked.Record.Used;
  double Start = Used.Timed ? now() : 0;
  std::optional<RowCopies> Evened;
  if (Launch.Rows && !Launch.Rows->Moved.empty()) {
    try {
      Evened.emplace(Launch, *Launch.Rows);
    } catch (const Refusal &) {
      stopFlattening(Call);
      return run(Call);
    }
    if (Call.Watcher)
      Call.Watcher->MayTakeOver = false;
  }
  if (!runChecked(Launch, Call.Data.Withheld, Execute))
    Ran.Declined = true;
  if (Evened && !Ran.Declined && !Ran.WasTakenOver)
    Evened->store();
  Call.Marked.Record.Inspections += Launch.Inspections;
  Ran.CheckSeconds = Launch.ProbeSeconds;
  Ran.HasInvested = Launch.Invests;
  if (Used.Timed && Ran.CheckSeconds != 0)
    Used.spend(Activity::Inspector, {Start, Ran.CheckSeconds}, {}, CpuLabel);
  if (Used.Timed && !Ran.WasTakenOver && !Ran.Declined)
    Used.spend(Activity::Kernel, Interval::since(Start + Ran.CheckSeconds), {}, CpuLabel);
  Ran.StartedThreads = Cores.startedThreads() != Started;
  return Ran;
}

} // namespace parloop::runtime::cpu
