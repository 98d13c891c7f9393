// Decides where `auto` runs each launch. It only does arithmetic, on times in seconds.
//
// Moving to a GPU costs at once, and pays only if the work goes on. Nobody knows whether it will,
// so the host keeps a launch until what the GPU would have saved covers the move. That never takes
// much more than twice as long as knowing the future would.
#ifndef PARLOOP_RUNTIME_DISPATCH_CHOOSER_H
#define PARLOOP_RUNTIME_DISPATCH_CHOOSER_H

#include "runtime/dispatch/Race.h"

namespace parloop::runtime::choice {

/// Why a launch ran where it did.
enum class Why : std::uint8_t {
  TooSmall,
  CheckTooDear,
  ProbeTooDear,
  OriginalOnTrial,
  OriginalIsFaster,
  NoGpu,
  CpuIsFaster,
  GpuNotYetPaid,
  GpuIsFaster,
  GpuHasPaid,
  DataIsOnGpu,
};
inline constexpr unsigned WhyCount = static_cast<unsigned>(Why::DataIsOnGpu) + 1;

const char *describe(Why Reason);
constexpr bool isForGpu(Why Reason) { return Reason >= Why::GpuIsFaster; }

/// One launch, as far as it is known beforehand.
struct Demand {
  std::uint64_t Ticks = 0; ///< The compiler's guess at the original loop.
  unsigned Threads = 1;
  std::uint64_t Bytes = 0, WrittenBytes = 0;
  /// Of Bytes: those that the GPU lacks, and those that only it has.
  std::uint64_t MissingBytes = 0, StaleBytes = 0;
  /// An earlier launch used the same memory, and the caller lets data stay on a device.
  bool MayStay = false;
  bool IsWaitedFor = false;
  bool DriverStarted = false, KernelBuilt = false;
};

/// What the launches of one loop have shown.
struct History {
  /// Whether a launch is long enough to be worth checking for conflicts.
  bool affordsCheck(std::uint64_t Ticks);
  void noteCheck(double Seconds);
  /// After probes that took longer than they saved, by at least \p Launches times the original
  /// loop. Ever fewer launches try again.
  void noteWastedProbe(double Launches = 0);
  bool skipsProbe();
  double hostSeconds(const Demand &Wanted) const;

  Race Host;
  Rates Gpu;
  /// The time of all the CPU's threads together, for a loop whose length cannot be guessed.
  Rates Work;
  double CheckSeconds = 30e-6, CheckCredit = 0;
  std::uint32_t ProbePause = 0, ProbesToSkip = 0;
  /// How many launches in a row have run on the GPU.
  std::uint64_t GpuStreak = 0;
  /// The loop's total of bytes copied, after its last launch on the GPU.
  std::uint64_t CopiedBytes = 0;
  /// The bytes that cross the bus for each that a launch uses, when it has been on the GPU a while.
  double Traffic = 0;
  /// What the GPU would have saved but for that traffic.
  double Forgone = 0;
};

class Chooser {
public:
  Why choose(History &Past, const Demand &Wanted);
  /// Whether the launch that is about to run on the GPU is to be waited for, to learn its time.
  static bool timesGpu(const History &Past, const Demand &Wanted);
  /// \p Seconds is negative if the kernel was not timed.
  static void noteGpu(History &Past, const Demand &Wanted, double Seconds,
                      std::uint64_t CopiedBytes);

private:
  /// What the GPU has saved or would have, less what moving there has cost. Loops share it, since
  /// they share the driver and mostly their data.
  double Savings = 0;
  /// What staying with data on the GPU has lost lately.
  double Losses = 0;
};

} // namespace parloop::runtime::choice

#endif
