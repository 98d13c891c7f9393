#include "runtime/dispatch/Rivalry.h"
#include "runtime/dispatch/Attempt.h"

#include <bit>

namespace parloop::runtime {

/// By the compiler's guess, the least work that is ever handed over, and the least that is before
/// anything has been timed.
static constexpr double LeastSeconds = 10e-6, LeastUntimedSeconds = 500e-6;
/// The routine is first tried once the plan's code has taken this long in all.
static constexpr double TrialSeconds = 1e-3;
/// The loser is tried again once the leader has run this many times as long as that will take.
static constexpr unsigned Patience = 8, MostTrials = 3;
/// A short launch is timed only once it has its threads, and their caches have its data.
static constexpr unsigned WarmRuns = 3;

[[gnu::tls_model("initial-exec")]] static thread_local constinit Handoff Pending;

Handoff takeHandoff() { return std::exchange(Pending, {}); }

static bool isSettled(const Attempt &Call) {
  return Call.Checked && Call.found().Conflicts.empty() && !Call.found().MayExit;
}

static bool mayCompete(const abi::HostLoop &Loop, bool IsSettled) {
  return Loop.Competes == abi::Competes::Always ||
         (Loop.Competes == abi::Competes::IfSettled && IsSettled);
}

static bool handOver(Attempt &Call, std::string_view Exit = {}) {
  Pending = {&Call.Where, Call.ticks(), now(), Exit.empty() && isSettled(Call), Exit, Call.Reason};
  return Call.IsHandedOver = true;
}

bool Rivalry::isOpenTo(const Attempt &Call) const {
  // The routine would take all data from a GPU, and not only its own.
  return MayCompete && Call.Plan.HasHostRoutine && !Call.Where.IsFixed &&
         Call.Data.present().empty() && secondsOf(Call.ticks()) >= LeastSeconds &&
         (!Routine || mayCompete(*Routine, isSettled(Call)));
}

double Rivalry::planSeconds(std::uint64_t Ticks) const {
  return ByPlan.isKnown(Ticks) ? ByPlan.predict(Ticks) : 8 * ByRoutine.predict(Ticks);
}

bool Rivalry::isTrialDue(std::uint64_t Ticks) const {
  const Standing &Now = Standings[std::bit_width(Ticks)];
  return Now.Seconds >=
         (Patience << 2 * Now.Trials) * std::max(ByRoutine.predict(Ticks), planSeconds(Ticks));
}

bool Rivalry::isRoutinesTurn(const Attempt &Call) {
  std::uint64_t Ticks = Call.ticks();
  Standing &Now = Standings[std::bit_width(Ticks)];
  if (!ByRoutine.isKnown(Ticks)) {
    // The plan's first launch also starts threads and touches fresh pages, so it gets a second.
    if (ByPlan.isKnown(Ticks))
      return !Now.IsHopeless && Now.Seconds > TrialSeconds && ByPlan.samples(Ticks) >= 2;
    // Its checks are dearest where they must follow the program's pointers.
    return !Call.found().Conflicts.empty() && !Call.Marked.Flat &&
           secondsOf(Ticks) >= LeastUntimedSeconds;
  }
  if (Now.Runs < WarmRuns && planSeconds(Ticks) < TrialSeconds)
    return true;
  bool Leads = ByRoutine.predict(Ticks) < planSeconds(Ticks);
  if (!isTrialDue(Ticks))
    return Leads;
  Now.Seconds = 0;
  Now.Trials += Now.Trials < MostTrials;
  return !Leads;
}

bool Rivalry::offer(Attempt &Call) {
  return isOpenTo(Call) && !AfterHazard.skips() && isRoutinesTurn(Call) && handOver(Call);
}

bool Rivalry::offerUnchecked(Attempt &Call, bool IsLastChance) {
  // The check may yet disprove a promise.
  if (Call.Plan.Promised || !isHopeful(Call))
    return false;
  std::uint64_t Ticks = Call.ticks();
  if (!ByRoutine.isKnown(Ticks))
    return IsLastChance && handOver(Call);
  double Own = ByRoutine.predict(Ticks);
  return (IsLastChance ? Own >= LeastSeconds : Own < planSeconds(Ticks) && !isTrialDue(Ticks)) &&
         handOver(Call);
}

bool Rivalry::offerAfter(Attempt &Call, std::string_view Reason) {
  auto Exit = std::ranges::find(Call.Plan.Exits, Reason);
  return Call.Plan.HasHostRoutine && Exit != Call.Plan.Exits.end() &&
         (!Routine || Routine->TakesExits) &&
         (Call.Plan.Promised || secondsOf(Call.ticks()) >= LeastUntimedSeconds) &&
         !AfterHazard.skips() && handOver(Call, *Exit);
}

void Rivalry::notePlan(const Attempt &Call, double Seconds, unsigned Threads) {
  std::uint64_t Ticks = Call.ticks();
  Standing &Now = Standings[std::bit_width(Ticks)];
  ByPlan.note(Ticks, Seconds);
  Now.Seconds += static_cast<float>(Seconds);
  Now.IsHopeless = !Call.Plan.Native.Uneven && 2 * Seconds * Threads < secondsOf(Ticks);
}

bool Rivalry::accepts(const abi::HostLoop &Loop, const Handoff &Given) {
  Routine = &Loop;
  return Given.Exit.empty() ? mayCompete(Loop, Given.IsSettled) : Loop.TakesExits;
}

void Rivalry::noteRoutine(const Handoff &Given, double Seconds) {
  AfterHazard.reset();
  Standing &Now = Standings[std::bit_width(Given.Ticks)];
  if (Now.Runs < WarmRuns) {
    ++Now.Runs;
    ByRoutine.set(Given.Ticks, Seconds);
  } else {
    ByRoutine.note(Given.Ticks, Seconds);
  }
  Now.Seconds += static_cast<float>(Seconds);
  // The next launch is likely to take that exit too.
  if (!Given.Exit.empty())
    ByPlan.set(Given.Ticks, 2 * Seconds);
}

} // namespace parloop::runtime
