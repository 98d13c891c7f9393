// Decides whether `auto` runs a launch on the host or on a GPU. It only does arithmetic, on times
// in seconds, and assumes nothing of the GPU's speed until it has been measured.
//
// Loops share their data, so they move together. While they are on the host, the chooser adds up
// what a GPU could have saved; once that would pay for the copies, all the loops that gain move.
// From then on it keeps an account of what they really save and of every copy that really happens.
// If the account runs out, they come back, and the next move must be earned many times over.
#ifndef PARLOOP_RUNTIME_DISPATCH_CHOOSER_H
#define PARLOOP_RUNTIME_DISPATCH_CHOOSER_H

#include "runtime/dispatch/HostChooser.h"

#include <optional>

namespace parloop::runtime {

/// Why a launch ran where it did.
enum class Why : std::uint8_t {
  TooSmall,
  CheckTooDear,
  ProbeTooDear,
  OriginalOnTrial,
  OriginalIsFaster,
  OriginalIsSettled,
  NoGpu,
  GpuRefuses,
  CpuRefuses,
  CpuOnTrial,
  CpuIsFaster,
  GpuNotYetPaid,
  GpuNotReady,
  GpuIsFaster,
  GpuHasPaid,
  DataIsOnGpu,
};

/// A clause that follows "since".
const char *describe(Why Reason);
constexpr bool isForGpu(Why Reason) {
  return Reason == Why::GpuIsFaster || Reason == Why::GpuHasPaid || Reason == Why::DataIsOnGpu;
}

/// Whether it might run on the GPU later.
constexpr bool awaitsGpu(Why Reason) {
  return Reason == Why::GpuNotYetPaid || Reason == Why::GpuNotReady;
}

/// One launch, as far as it is known beforehand.
struct Demand {
  std::uint64_t Ticks = 0; ///< The compiler's guess at the original loop.
  unsigned Threads = 1;
  std::uint64_t Bytes = 0, WrittenBytes = 0;
  /// Of Bytes: those that the GPU lacks, those that only it has, those that a run on the host would
  /// take from it, and those that no earlier launch has used.
  std::uint64_t MissingBytes = 0, StaleBytes = 0, SpoiltBytes = 0, FreshBytes = 0;
  /// What all the recent launches have used between them.
  std::uint64_t WorkingSet = 0;
  bool MayStay = false; ///< The caller lets data stay on a device.
  bool IsWaitedFor = false;
  /// It may be far longer than the guess.
  bool IsUneven = false;
  /// A GPU can take over once the CPU has begun.
  bool IsResumable = false;
};

/// The GPU, as a launch finds it.
struct GpuState {
  bool IsReady = false;   ///< Its driver has started, and it is free.
  bool HasKernel = false; ///< That of this loop is built.
  /// What the loops use whose kernels are still being built.
  std::uint64_t UnbuiltBytes = 0;
  double BusRate = 20e9;
  /// The time of all copies so far, and the memory now in use.
  double CopySeconds = 0;
  std::uint64_t UsedBytes = 0;

  double copySeconds(std::uint64_t Bytes) const;
};

/// What the launches of one loop have shown.
struct History {
  /// Whether a launch is long enough to be worth checking for conflicts.
  bool affordsCheck(std::uint64_t Ticks, bool IsUneven, double Now);
  void noteCheck(double Start, double End);
  /// After probes that took longer than they saved, by at least \p Launches times the original
  /// loop. Ever fewer launches try again.
  void noteWastedProbe(double Launches = 0);
  bool skipsProbe(std::uint64_t Ticks);
  /// How long `cpu` may spend on following the addresses of each iteration.
  double allowForSpans(std::uint64_t Ticks, std::uint64_t UnevenIterations) const;
  /// What the original loop would take, as far as that is known.
  double originalSeconds(std::uint64_t Ticks) const;

  /// What one thread would take. 0 unless the loop \p IsUneven, and has been measured.
  std::uint64_t measuredTicks(std::uint64_t Ticks, bool IsUneven) const;
  double hostSeconds(const Demand &Wanted) const;
  /// Without the copies. Until it is measured, it is the least that any GPU could take.
  double gpuSeconds(const Demand &Wanted) const;
  /// Whether the launch that is about to run on the GPU is to be waited for, to learn its time.
  bool timesGpu(const Demand &Wanted) const;

  HostChooser Host;
  /// What the original loop would have taken for all launches on the host so far.
  double SecondsSoFar = 0;
  /// What the checks of the last launch took, if `cpu` then declined it.
  double DeclinedAfter = 0;
  /// For a loop whose bits depend on it: whether its launches of each size run on `cpu` or as
  /// written, once the first has.
  BySize<std::optional<bool>> SettledOnCpu;
  Rates Gpu;
  /// The time of all the CPU's threads together, for a loop whose length cannot be guessed.
  Rates Work;
  double CheckSeconds = 30e-6, CheckCredit = 0, CheckedAt = 0;
  std::uint32_t ProbePause = 0, ProbesToSkip = 0;

  std::uint64_t GpuRuns = 0;
  /// The launches on the GPU since the last that was timed, and their expected time.
  unsigned UntimedRuns = 0;
  double UntimedSeconds = 0;
  /// The last time measured there, if it was far longer than expected; otherwise 0.
  double Surprise = 0;
  /// What the inspector has lately added to a launch on the GPU.
  double InspectorSeconds = 0;
  /// The time spent on each side since the other was last tried.
  BySize<float> SecondsOnHost = {};
  double SecondsOnGpu = 0;
  /// What it has lost by staying with its data on a GPU that is slower, and how many times the cost
  /// of leaving it may lose.
  double Regret = 0, Tolerance = 1;
};

class Chooser {
public:
  Why choose(History &Past, const Demand &Wanted, const GpuState &Gpu);
  /// Whether to start a driver, in a process that has run for \p Age. Its exit may then have to
  /// wait for that.
  bool wantsDriver(double Age) const;
  /// After a launch on the GPU. \p Seconds is negative if its kernel was not timed.
  void noteGpu(History &Past, const Demand &Wanted, double Seconds, double InspectorSeconds);

private:
  void settleAccount(const GpuState &Gpu);
  Why chooseForSlowLoop(History &Past, double Loss, double Leaving);

  bool IsOnGpu = false;
  /// On the host: what a GPU could have saved, and how many times that must cover the move.
  double Credit = 0, Patience = FirstPatience;
  bool CoversMove = false;
  /// What the CPU's threads have saved over the original loops, in launches that a GPU might gain.
  double Saved = 0;
  /// On the GPU: what has been saved and not lost again, and the most memory that has been used.
  double Balance = 0;
  std::uint64_t PeakBytes = 0, LastPeakBytes = 0;
  double CopySeconds = 0;

  static constexpr double FirstPatience = 0.5;
};

} // namespace parloop::runtime

#endif
