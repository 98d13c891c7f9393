// A loop that has a plan may also have a host routine: its body as the host compiler built it. That
// has no wide vectors, but it has real calls, and often needs none of the checks that the plan's
// code repeats at each launch. Both give the same bits, so the faster gets the launches on `cpu`.
#ifndef PARLOOP_RUNTIME_DISPATCH_RIVALRY_H
#define PARLOOP_RUNTIME_DISPATCH_RIVALRY_H

#include "parloop/abi/HostLoop.h"
#include "runtime/dispatch/Backoff.h"
#include "runtime/dispatch/Chooser.h"

#include <string_view>

namespace parloop::runtime {

struct Attempt;
struct Site;

/// A launch on its way from parloop_launch, through the stub, to parloop_share.
struct Handoff {
  /// Null if there is none.
  Site *From = nullptr;
  std::uint64_t Ticks = 0;
  double Start = 0;
  /// As for abi::Competes::IfSettled.
  bool IsSettled = false;
  /// The exit that the plan's code has taken, if any.
  std::string_view Exit = {};
  std::optional<Why> Reason = {};
};

/// Takes this thread's. It is gone if a signal handler has meanwhile had one of its own.
Handoff takeHandoff();

/// Of one loop. All methods require the lock.
class Rivalry {
public:
  /// Or else the settings leave the routine only the exits.
  bool MayCompete = false;

  /// Whether the host routine may well run a launch like \p Call.
  bool isHopeful(const Attempt &Call) const { return !AfterHazard.isActive() && isOpenTo(Call); }
  /// Hands \p Call over if it is the host routine's turn, and returns whether it has.
  bool offer(Attempt &Call);
  /// Likewise before the launch check, which a routine that has been proved does not need. With
  /// \p IsLastChance, the launch would otherwise be left to the original loop.
  bool offerUnchecked(Attempt &Call, bool IsLastChance);
  /// Likewise, after the plan's code has been refused for \p Reason.
  bool offerAfter(Attempt &Call, std::string_view Reason);
  /// The plan's code has taken \p Seconds on \p Threads threads.
  void notePlan(const Attempt &Call, double Seconds, unsigned Threads);

  /// Whether \p Loop may run what it has been \p Given. If not, the launch goes back to the plan.
  bool accepts(const abi::HostLoop &Loop, const Handoff &Given);
  /// It goes back after all, since the routine's own check has failed.
  void noteHazard() { AfterHazard.noteRefusal(); }
  void noteRoutine(const Handoff &Given, double Seconds);

private:
  /// For launches of about the same size.
  struct Standing {
    /// What the leader has taken since the other was last tried.
    float Seconds = 0;
    std::uint8_t Trials = 0;
    /// Of the routine, as long as it is warming up.
    std::uint8_t Runs = 0;
    /// The plan's code beats the guess at the original loop by too much.
    bool IsHopeless = false;
  };

  bool isOpenTo(const Attempt &Call) const;
  bool isRoutinesTurn(const Attempt &Call);
  /// What the plan's code takes, or a guess that keeps its first trial waiting.
  double planSeconds(std::uint64_t Ticks) const;
  bool isTrialDue(std::uint64_t Ticks) const;

  /// Null until the first handoff, when anything is taken to be allowed.
  const abi::HostLoop *Routine = nullptr;
  Rates ByPlan, ByRoutine;
  BySize<Standing> Standings = {};
  Backoff AfterHazard{4, 1024};
};

} // namespace parloop::runtime

#endif
