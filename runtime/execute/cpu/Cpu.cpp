#include "runtime/execute/cpu/Cpu.h"
#include "runtime/execute/cpu/Copies.h"
#include "runtime/execute/cpu/Partition.h"
#include "runtime/execute/cpu/Rehearsal.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/Text.h"

#include <bit>
#include <chrono>

namespace parloop::runtime::cpu {

using Clock = std::chrono::steady_clock;

static constexpr std::uint64_t Microsecond = 1000 * abi::TicksPerNanosecond;
/// The least work for which a running thread, a new thread and a chunk are worth having.
static constexpr std::uint64_t ThreadTicks = 4 * Microsecond, StartTicks = 200 * Microsecond,
                               ChunkTicks = 4 * Microsecond;
/// Of a reduction, whose chunks must not depend on the threads if its bits are not to.
static constexpr std::uint64_t MostRecords = 1024;
/// A loop of unknown length may be far longer than the guess, so it always has this many.
static constexpr std::uint64_t UnevenChunks = 64;
/// The data of this many accesses fits the second cache.
static constexpr std::uint64_t CachedVisits = 1 << 16;

static std::uint64_t total(const abi::NativePlan &Plan, const std::uint64_t *Values,
                           std::uint32_t abi::LoopCost::*Each) {
  constexpr std::uint64_t Most = 1ULL << 56;
  std::uint64_t Total = 0;
  for (const abi::LoopCost &Loop : Plan.Costs) {
    std::uint64_t Ticks = Loop.*Each;
    for (const abi::LoopCost *Around = &Loop;; Around = &Plan.Costs[Around->Parent]) {
      auto Trips = static_cast<std::int64_t>(Values[Plan.Arguments[Around->Trips]]);
      if (__builtin_mul_overflow(Ticks, std::max<std::int64_t>(Trips, 0), &Ticks) || Ticks > Most)
        return Most;
      if (Around == Plan.Costs.data())
        break;
    }
    Total = std::min(Total + Ticks, Most);
  }
  return Total;
}

std::uint64_t estimateTicks(const abi::NativePlan &Plan, const std::uint64_t *Values) {
  return total(Plan, Values, &abi::LoopCost::Ticks);
}

std::uint64_t estimateVisits(const abi::NativePlan &Plan, const std::uint64_t *Values) {
  return total(Plan, Values, &abi::LoopCost::Visits);
}

Cpu::Cpu(Options Chosen) : Chosen(Chosen), Set(std::min(Chosen.Limit, bestInstructionSet())) {}

Team &Cpu::team() {
  if (!Threads) {
    unsigned Usable = usableProcessors(Chosen.Ranks),
             Size = Chosen.Threads != 0 ? Chosen.Threads : Usable;
    Threads.emplace(Size, Size <= Usable);
  }
  return *Threads;
}

std::string Cpu::describe() {
  return concat(threads(), threads() == 1 ? " thread, " : " threads, ", nameOf(Set));
}

/// Threads are started once the work that went without them would have paid for it. A number that
/// the user has set is taken at its word.
unsigned Cpu::sharersFor(std::uint64_t Ticks) {
  if (Chosen.Threads != 0)
    return threads();
  std::uint64_t Wanted = Ticks / ThreadTicks, Running = startedThreads();
  // Loops that follow each other find their data in the caches only if they divide it alike.
  if (Wanted <= Running)
    return Wanted >= 4 && 4 * Wanted >= Running ? Running : std::max<std::uint64_t>(Wanted, 1);
  UnsharedTicks = std::min(UnsharedTicks + Ticks, MaxThreads * StartTicks);
  Wanted = std::min(Wanted, std::max(Running, UnsharedTicks / StartTicks));
  return Wanted == 1 ? 1 : std::min<std::uint64_t>(Wanted, threads());
}

void Cpu::prepare(Job &Launch) {
  const abi::Plan &Plan = Launch.Plan;
  Arguments.clear();
  for (abi::NodeId Id : Plan.Native.Arguments)
    Arguments.push_back(Launch.Values[Id]);
  Bases.clear();
  for (const abi::Base &B : Plan.Bases)
    Bases.push_back(B.Paged ? 0 : Launch.Values[B.Address]);
  Launch.Common.Arguments = Arguments.data();
  Launch.Common.Bases = Bases.data();
  for (unsigned Level = 0; Level < Plan.Grid.size(); ++Level)
    Launch.Common.End[Level] = Launch.count(Level);
  Launch.Hulls.resize(Plan.Accesses.size());
  for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
    if (Launch.Found.Footprints[A].Bounded && !Plan.Bases[Plan.Accesses[A].Base].Paged)
      Launch.Hulls[A] = Launch.Found.Footprints[A].Hull;
}

static bool assumptionsHold(const Job &Launch) {
  const abi::Plan &Plan = Launch.Plan;
  for (unsigned Level = 1; Level < Plan.Grid.size(); ++Level)
    if (Plan.Native.Levels[Level].Independent && !Launch.Found.Independent[Level])
      return false;
  constexpr ByteRange Everything = {0, UINT64_MAX};
  for (std::size_t A = 0; Plan.Native.AssumesDisjoint && A < Plan.Accesses.size(); ++A)
    for (std::size_t B = 0;
         Plan.Accesses[A].Kind != abi::AccessKind::Read && B < Plan.Accesses.size(); ++B)
      if (Plan.Accesses[A].Base != Plan.Accesses[B].Base &&
          Launch.Hulls[A].value_or(Everything).overlaps(Launch.Hulls[B].value_or(Everything)))
        return false;
  return true;
}

static std::uint64_t wantedChunks(const Job &Launch, std::span<const abi::NativeLevel> Levels) {
  const abi::NativePlan &Plan = Launch.Plan.Native;
  std::uint64_t Affordable =
      Plan.Uneven ? 8 * Launch.Ticks / ChunkTicks : Launch.Ticks / ChunkTicks;
  if (Plan.RecordWords != 0)
    return std::clamp<std::uint64_t>(std::bit_floor(Affordable), Plan.Uneven ? UnevenChunks : 16,
                                     MostRecords);
  if (Launch.Sharers == 1)
    return Plan.Uneven ? UnevenChunks : 1;
  // Each chunk of a tiled marked loop goes down whole columns, which is best done in wide strips.
  bool InStrips = Levels[0].Tile != 0 && (Levels.size() == 1 || !Levels[1].Ranged);
  std::uint64_t Most = InStrips ? 1 : Plan.Uneven ? 64 : 16;
  std::uint64_t Least = Plan.Uneven && !InStrips ? 8 : 1;
  return Launch.Sharers * std::clamp<std::uint64_t>(Affordable / 4 / Launch.Sharers, Least, Most);
}

/// Times the first chunks of a loop whose length is unknown, and gives it more threads if the rest
/// is worth them. Returns how many chunks it has run.
std::uint64_t Cpu::runWhileShort(Job &Launch, std::uint64_t Chunks, const auto &Run) {
  Clock::time_point Start = Clock::now();
  std::uint64_t Done = 0;
  while (Done < Chunks && Launch.Sharers == 1) {
    for (std::uint64_t Pause = std::min(2 * Done + 1, Chunks); Done < Pause; ++Done)
      Run(0, Done);
    std::uint64_t Taken = std::chrono::nanoseconds(Clock::now() - Start).count();
    // Anything may hold up a few microseconds.
    if (Taken * abi::TicksPerNanosecond > 4 * ThreadTicks)
      Launch.Sharers = sharersFor(Taken * abi::TicksPerNanosecond / Done * (Chunks - Done));
  }
  return Done;
}

Report Cpu::execute(Job &Launch, const Follower &Follow) {
  const abi::NativePlan &Plan = Launch.Plan.Native;
  InstructionSet Used = assumptionsHold(Launch) ? Set : InstructionSet::Baseline;
  std::optional<Copies> Private;
  if (Used != InstructionSet::Baseline && !Plan.Updated.empty() && Launch.Sharers > 1 &&
      !Private.emplace(Launch).exist()) {
    Private.reset();
    // An atomic update takes several times as long, so it needs as many threads to pay. One thread
    // alone needs neither, and keeps the form of the loop on which a reduction's bits depend.
    if (Launch.Sharers >= 8 && Plan.RecordWords == 0)
      Used = InstructionSet::Baseline;
    else
      Launch.Sharers = 1;
  }
  const abi::Routine Versions[] = {Launch.Code.General, Launch.Code.Fast, Launch.Code.Widest};
  abi::Routine Code = Versions[static_cast<unsigned>(Used)];

  static constexpr abi::NativeLevel MarkedLoopOnly[] = {{.Ranged = true}};
  std::span<const abi::NativeLevel> Levels = Plan.Levels;
  if (Used == InstructionSet::Baseline)
    Levels = MarkedLoopOnly;
  std::uint64_t Wanted = wantedChunks(Launch, Levels);
  if (Follow && Plan.RecordWords == 0)
    Wanted = std::max(Wanted, estimateVisits(Plan, Launch.Values.data()) / CachedVisits);
  Partition Boxes(Launch.Common.End, Levels, Wanted);
  Records.resize(Boxes.chunks() * Plan.RecordWords);
  auto Run = [&](unsigned Thread, std::uint64_t Chunk) {
    abi::Task Call = Launch.Common;
    Call.Record = Records.data() + Chunk * Plan.RecordWords;
    if (Private)
      Call.Bases = Private->basesOf(Thread);
    Boxes.run(Chunk, Code, Call);
    if (Follow)
      Follow(Thread, Call);
  };
  bool MayGrow = Plan.Uneven && Plan.Updated.empty() && !Follow;
  Team &Helpers = MayGrow ? team() : Launch.Threads;
  std::uint64_t Done =
      MayGrow && Launch.Sharers == 1 ? runWhileShort(Launch, Boxes.chunks(), Run) : 0;
  Helpers.share(Launch.Sharers, Boxes.chunks() - Done,
                [&](unsigned Thread, std::uint64_t Chunk) { Run(Thread, Done + Chunk); });
  if (Private)
    Private->merge();
  return {static_cast<unsigned>(std::min<std::uint64_t>(Launch.Sharers, Boxes.chunks())),
          Boxes.chunks(), Used};
}

static const abi::NativeCode &codeOf(const abi::Plan &Plan, const std::uint64_t *Slots) {
  if (!Plan.Native.Failure.empty())
    throw Refusal{Plan.Native.Failure};
  return *reinterpret_cast<const abi::NativeCode *>(pointerTo(Slots[Plan.Native.Slot]));
}

std::optional<Contest> Cpu::findContest(const abi::Plan &Plan,
                                        std::span<const std::uint64_t> Values,
                                        const Findings &Found, const std::uint64_t *Slots) {
  // One thread meets conflicts in the order of the original, before they can mislead it.
  Job Launch = {Plan, Values, Found, codeOf(Plan, Slots), Alone, Scratch};
  prepare(Launch);
  std::vector<Watch> Watches(Plan.Accesses.size());
  for (std::size_t A = 0; A < Watches.size(); ++A)
    Watches[A].Shadowed = Plan.Native.Accesses[A].Steers && Plan.Native.Accesses[A].Late;
  for (const Conflict &C : Found.Conflicts)
    Watches[C.First].Shadowed = Watches[C.Second].Shadowed = true;
  return inspectEveryAddress(Launch, Watches);
}

Report Cpu::run(const abi::Plan &Plan, std::span<const std::uint64_t> Values, const Findings &Found,
                const std::uint64_t *Slots, std::span<std::uint64_t> Status,
                const Advice &Advised) {
  const abi::NativeCode &Code = codeOf(Plan, Slots);
  std::uint64_t Ticks = estimateTicks(Plan.Native, Values.data());
  unsigned Sharers = sharersFor(std::max(Ticks, Advised.MeasuredTicks));
  Job Launch = {Plan,
                Values,
                Found,
                Code,
                Sharers == 1 ? Alone : team(),
                Scratch,
                Sharers,
                Ticks,
                Advised.MayDecline,
                Advised.Withheld != nullptr};
  unsigned Started = Launch.Threads.started();
  prepare(Launch);
  Clock::time_point Start = Code.Inspect ? Clock::now() : Clock::time_point();
  Report Result;
  Probing Outcome = probe(Launch, Set != InstructionSet::Baseline && !Launch.IsTrial,
                          [&](const Follower &Follow) { Result = execute(Launch, Follow); });
  bool HasProbed = Outcome == Probing::Passed || (Outcome == Probing::Declined && Sharers > 1);
  std::chrono::duration<double> Probed = (HasProbed ? Clock::now() : Start) - Start;
  if (Outcome == Probing::Declined)
    return {.Declined = true, .Ticks = Ticks, .ProbeSeconds = Probed.count()};
  if (Advised.Withheld)
    rehearse(Launch, *Advised.Withheld, [&] { Result = execute(Launch, nullptr); });
  else if (Outcome != Probing::Ran)
    Result = execute(Launch, nullptr);
  Result.Ticks = Ticks;
  Result.ProbeSeconds = Probed.count();
  Result.Grew = Launch.Threads.started() != Started;
  if (Code.Combine) {
    abi::Task Call = Launch.Common;
    Call.End[0] = Result.Chunks;
    Call.Record = Records.data();
    Call.Status = Status.data();
    Code.Combine(&Call);
  }
  return Result;
}

} // namespace parloop::runtime::cpu
