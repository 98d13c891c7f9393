// What the dispatcher hands to a device, and what it gets back.
#ifndef PARLOOP_RUNTIME_EXECUTE_EXECUTOR_H
#define PARLOOP_RUNTIME_EXECUTE_EXECUTOR_H

#include "runtime/execute/Loop.h"
#include "runtime/memory/Residency.h"

#include <functional>

namespace parloop::runtime {

/// Lets the dispatcher interrupt a long launch on the CPU.
class Supervisor {
public:
  virtual ~Supervisor() = default;

  /// Asked now and then on the launching thread, while the others go on. \p Fraction of the chunks
  /// have taken \p Seconds.
  virtual bool wantsPause(double Fraction, double Seconds) = 0;
  /// Called once no thread is running the loop. The runtime may be unlocked meanwhile, and the call
  /// may never return. With \p Rest, the iterations before it are done and Request::Status has
  /// their results. Returns true if it has had the rest run elsewhere.
  virtual bool pause(std::optional<Iterations> Rest) = 0;

  /// It may want the rest, so the iterations should run in order.
  bool MayTakeOver = false;
  /// It never lets the program run, so it may watch a launch that is to be undone.
  bool OnlyStops = false;
  /// The seconds between questions.
  double Period = 1e-3;
};

/// One launch of a loop.
struct Request {
  Request(Loop &Marked, std::uint64_t *Slots, Residency &Data, bool CallerIsChecked)
      : Marked(Marked), Plan(Marked.Plan), Slots(Slots), Data(Data),
        CallerIsChecked(CallerIsChecked) {}

  /// Reads the captures and cells into Values. Returns false if the counter would wrap.
  bool evaluate();
  /// Rehearses its scratch arrays, and sets Checked. Throws Refusal or Overflow if they will not
  /// do.
  void check();
  /// Of the whole marked loop.
  std::uint64_t iterations() const { return Values[Plan.Grid[0]]; }
  const Findings &found() const { return Checked->Found; }
  /// The compiler's guess at the time of the original loop, for Part.
  std::uint64_t ticks() const;
  /// A request for the iterations in \p Rest, after the earlier ones have left their results in
  /// Status. Requires Plan.IsResumable.
  Request remainder(Iterations Rest) const;
  /// Sets SecondsToBeat, and gives the host the copies that a trial needs.
  void setTrial(double Seconds);
  /// Gives the cells their values after the loop, from Values and the \p Results of reductions.
  /// It stores nothing if they show a match, and without them leaves the reductions alone.
  void storeOutputs(std::span<const std::uint64_t> Results) const;
  /// The iteration that ends a search, if it is among these.
  std::optional<std::uint32_t> matchIn(std::span<const std::uint64_t> Results) const;

  Loop &Marked;
  const abi::Plan &Plan;
  std::uint64_t *Slots;
  Residency &Data;
  /// If so, a GPU's kernel may still be queued afterwards, and its arrays stay there.
  bool CallerIsChecked;

  SetupValues Values;
  std::shared_ptr<Verdict> Checked;
  /// Set if Marked is a flat form.
  std::shared_ptr<const RowPlaces> Rows;
  /// The iterations to run. Only a GPU is ever given less than all.
  Iterations Part;
  /// The executor leaves the words of the status buffer here.
  std::vector<std::uint64_t> Status;

  // What the dispatcher wants beyond that.

  /// Fill in the texts of the Outcome.
  bool IsDescribed = false;
  /// Measure its time, even if that means waiting.
  bool IsTimed = false;
  /// The CPU may decline if its checks would take longer than the original loop.
  bool MayDecline = false;
  /// Later launches will run where this one does. So the CPU starts its threads before it declines
  /// for want of them, and also declines if its checks turn out to be too slow.
  bool IsDecisive = false;
  /// If not 0, the CPU declines once following each iteration's addresses has taken this long.
  double SecondsForSpans = 0;
  /// On the CPU: what earlier launches suggest that one thread would take; 0 if there were none.
  std::uint64_t MeasuredTicks = 0;
  Supervisor *Watcher = nullptr;
  /// If not 0, a GPU times a slice first, and declines unless it would be quicker than this.
  double SecondsToBeat = 0;
  /// If it is set, a GPU that can undo the launch runs it in slices, and asks after each whether to
  /// give up. The arguments are as for Supervisor::wantsPause.
  std::function<bool(double Fraction, double Seconds)> WantsInterruption;
};

/// Thrown when Request::WantsInterruption says so. No value of the program has changed.
struct Interruption {};

/// How a launch went.
struct Outcome {
  /// No value of the program has changed, since the device would have been too slow.
  bool Declined = false;
  /// As in PARLOOP_DEVICE. It lasts as long as the process.
  const char *Device = nullptr;
  std::string_view Kernel = {};
  /// Such as "cuda:0 (NVIDIA H200)" and "64 groups of 256".
  std::string DeviceText = {}, GridText = {};
  /// With those: how much of a GPU its threads could keep busy, and the guess at its work.
  double BusyShare = 1, Ticks = 0;
  /// How many pieces the launch was cut into for lack of memory; 0 if it ran whole.
  std::uint64_t Chunks = 0;
  /// How many kernels its iterations were cut into for a watchdog, and the first iteration.
  std::uint64_t Slices = 0, First = 0;
  /// The time of the iterations, or for a launch that was declined, what that would have been.
  /// Negative if it is unknown.
  double Seconds = -1;
  /// The time spent testing addresses beforehand.
  double CheckSeconds = 0;
  /// Later launches are likely to be spared that.
  bool HasInvested = false;
  /// On the CPU: how many threads ran, and whether some had to be started first.
  unsigned Threads = 1;
  bool StartedThreads = false;
  /// The supervisor has had the rest of the launch run elsewhere.
  bool WasTakenOver = false;
  /// On a GPU that declined: the part of the launch that it is still running, if any.
  double AbandonedFraction = 0;
};

class Executor {
public:
  virtual ~Executor() = default;

  /// Runs the launch, but does not store its outputs. If it throws a Refusal, a DeviceError or
  /// std::bad_alloc, no value of the program has changed.
  virtual Outcome run(Request &Call) = 0;
};

} // namespace parloop::runtime

#endif
