#include "runtime/execute/cpu/Checks.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/cpu/DryRun.h"
#include "runtime/execute/cpu/Probes.h"
#include "runtime/execute/cpu/Staging.h"
#include "runtime/execute/cpu/Tracking.h"
#include "runtime/profile/Timeline.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime::cpu {

static constexpr std::uint64_t VisitTicks = 5 * abi::TicksPerNanosecond;

static bool timeProbe(Job &Launch) {
  if (!Launch.MayProbe || !Launch.Code.FindRanges)
    return false;
  struct Timer {
    ~Timer() { Seconds += now() - Start; }
    double &Seconds, Start = now();
  } Timing = {Launch.ProbeSeconds};
  return probe(Launch);
}

static bool runTracked(Job &Launch, HeldResults *Withheld, const Runner &Execute) {
  if (!Launch.Code.Track)
    throw Refusal{"its iterations may depend on each other"};
  if (Launch.Plan.hasAtomics() && !Withheld)
    throw Refusal{"it could only be checked on copies, and other threads may use its atomics"};
  std::uint64_t Visits = estimateVisits(Launch.Plan.Native, Launch.Values.data());
  if (Launch.MayDecline &&
      (Launch.Sharers == 1 || Visits / (Launch.Sharers - 1) > Launch.Ticks / VisitTicks))
    return false;
  if (std::optional<Race> Found = track(Launch, Execute, {.Withheld = Withheld}))
    throwStop(Launch.Plan, abi::FirstConflict + Found->Access);
  return true;
}

static bool mayReadTooMuch(const Job &Launch) {
  for (std::size_t A = 0; Launch.Plan.Native.Speculates && A < Launch.Hulls.size(); ++A)
    if (!Launch.writes(A) && !isSafeToRead(Launch, A))
      return true;
  return false;
}

/// The range of an update decides how large its copies are.
static bool wantsRanges(const Job &Launch) {
  for (std::size_t A = 0; A < Launch.Hulls.size(); ++A)
    if (Launch.updates(A) && !Launch.Hulls[A])
      return Launch.Sharers > 1 || Launch.updatesNeedCopies();
  return false;
}

static bool gainsFromNests(const Job &Launch) {
  auto First = std::ranges::find(Launch.Plan.Strategies, abi::Target::Cpu, &abi::Strategy::Target);
  return runsNests(*First) && Launch.Values[First->Assumes.Condition];
}

bool runChecked(Job &Launch, HeldResults *Withheld, const Runner &Execute) {
  std::vector<Doubt> Doubts = listDoubts(Launch);
  bool IsInDoubt = !Doubts.empty() || Launch.Found.MayExit || mayReadTooMuch(Launch);
  if (Withheld && !IsInDoubt && std::ranges::all_of(Launch.Hulls, [](auto &H) { return !!H; })) {
    runOnCopies(Launch, *Withheld, [&] { Execute(nullptr); });
    return true;
  }
  if (Withheld)
    return runTracked(Launch, Withheld, Execute);
  if (!IsInDoubt) {
    if (wantsRanges(Launch))
      timeProbe(Launch);
    return !Launch.IsOutOfTime && Execute(nullptr);
  }

  // Both run the same routine on the same chunks, so the choice changes no bit. Only a probe lets
  // nests run, so it always comes first for those.
  std::optional<Staging> Staged = Staging::plan(Launch, Doubts);
  bool StagesFirst = Staged && !gainsFromNests(Launch) &&
                     Staged->ticks() < estimateProbeTicks(Launch.Plan.Native, Launch.Values.data());
  if (StagesFirst && Staged->run(Execute))
    return true;
  if (Launch.MayDecline && Launch.Sharers == 1)
    return false;
  if (reworksArray(Launch, Doubts) && trackByRuns(Launch, Execute))
    return true;
  if (bool Passed = timeProbe(Launch); Passed || Launch.IsOutOfTime)
    return !Launch.IsOutOfTime && Execute(nullptr);
  if (Staged && !StagesFirst && Staged->run(Execute))
    return true;
  return runTracked(Launch, nullptr, Execute);
}

} // namespace parloop::runtime::cpu
