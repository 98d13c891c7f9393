#include "runtime/dispatch/Chooser.h"

#include <algorithm>
#include <bit>

namespace parloop::runtime::choice {

// Those of a data-centre GPU on PCIe, rounded towards the host. The kernel's are soon measured.
static constexpr double StartSeconds = 0.3, BuildSeconds = 0.02;
static constexpr double QueueSeconds = 6e-6, WaitSeconds = 15e-6;
static constexpr double BusRate = 12e9, MemoryRate = 1e12, CoresInGpu = 1000;
/// How many launches it takes to see a loop's traffic.
static constexpr std::uint64_t TrialLaunches = 3;

const char *describe(Why Reason) {
  constexpr const char *Clauses[WhyCount] = {
      "it is too small to gain from threads",
      "checking it would take too much of its time",
      "testing its addresses first would take longer than running it",
      "it is being timed against the threads",
      "it has proved faster than the threads",
      "no GPU can run it",
      "a GPU would be no faster, with the copies",
      "a GPU has not yet paid for its start and its first copies",
      "the GPU is faster, even with the copies",
      "it has repeated enough for the GPU to pay",
      "its data is on the GPU"};
  return Clauses[static_cast<unsigned>(Reason)];
}

bool History::affordsCheck(std::uint64_t Ticks) {
  constexpr double Share = 1.0 / 16;
  double Earned = Share * TickSeconds * static_cast<double>(Ticks);
  CheckCredit = std::min(CheckCredit, 16 * CheckSeconds) + Earned;
  return CheckCredit >= CheckSeconds;
}

void History::noteCheck(double Seconds) {
  CheckCredit -= CheckSeconds;
  CheckSeconds = std::min(Seconds, 2 * CheckSeconds);
}

void History::noteWastedProbe(double Launches) {
  constexpr double Share = 1.0 / 16;
  ProbePause =
      std::max(ProbePause, static_cast<std::uint32_t>(std::clamp(Launches / Share, 0.0, 1024.0)));
  ProbesToSkip = ProbePause;
  ProbePause = std::min(4 * ProbePause + 1, 1024U);
}

bool History::skipsProbe() {
  bool Skips = ProbesToSkip != 0;
  ProbesToSkip -= Skips;
  return Skips;
}

/// Until it is measured, the host is taken to do well with its vectors.
double History::hostSeconds(const Demand &Wanted) const {
  double Measured = Host.predict(Wanted.Ticks);
  return Measured >= 0 ? Measured
                       : TickSeconds * static_cast<double>(Wanted.Ticks) / Wanted.Threads / 4;
}

static double copySeconds(std::uint64_t Bytes) {
  return Bytes == 0 ? 0 : WaitSeconds + static_cast<double>(Bytes) / BusRate;
}

static double kernelSeconds(const History &Past, const Demand &Wanted) {
  double Seconds = Past.Gpu.predict(Wanted.Ticks);
  if (Seconds < 0)
    Seconds = std::max(static_cast<double>(Wanted.Bytes) / MemoryRate,
                       TickSeconds * static_cast<double>(Wanted.Ticks) / CoresInGpu);
  return Wanted.IsWaitedFor ? Seconds + 2 * WaitSeconds : std::max(Seconds, QueueSeconds);
}

Why Chooser::choose(History &Past, const Demand &Wanted) {
  double Host = Past.hostSeconds(Wanted), Fetch = copySeconds(Wanted.StaleBytes);
  double Kernel = kernelSeconds(Past, Wanted), Send = copySeconds(Wanted.MissingBytes);
  double Return = copySeconds(Wanted.WrittenBytes);
  double Setup =
      (Wanted.DriverStarted ? 0 : StartSeconds) + (Wanted.KernelBuilt ? 0 : BuildSeconds);
  // Each launch pays Steady; the move is paid once.
  bool Stays = Wanted.MayStay || (Wanted.MissingBytes < Wanted.Bytes / 2 && Wanted.StaleBytes != 0);
  auto Traffic = static_cast<std::uint64_t>(Past.Traffic * static_cast<double>(Wanted.Bytes));
  double Steady = Kernel + (Stays ? copySeconds(Traffic) : Send + Return);
  double Move = Setup + (Stays && Past.GpuStreak == 0 && Send != 0 ? Send + Return : 0);
  double Gain = Host + Fetch - Steady;

  auto OnGpu = [&](Why Reason) {
    // The loops around this one will want their kernels and their data there too.
    double Grant = Wanted.DriverStarted ? 0 : StartSeconds / 2;
    Savings = std::clamp(Savings + Host - Steady - Move, 0.0, StartSeconds) + Grant;
    Losses = std::max(Losses + Steady - Host, 0.0);
    return Reason;
  };
  auto OnHost = [&](Why Reason) {
    Past.GpuStreak = 0;
    return Reason;
  };
  if (Stays && Past.GpuStreak != 0 && Past.GpuStreak < TrialLaunches && Host > Kernel)
    return OnGpu(Why::GpuHasPaid);
  if (Gain <= 0) {
    // The program may since have stopped using the data between launches.
    Past.Forgone += Stays ? std::max(Host - Kernel, 0.0) : 0;
    if (Past.Forgone > 32 * TrialLaunches * (Send + Return))
      Past.Traffic = Past.Forgone = 0;
    return OnHost(Why::CpuIsFaster);
  }
  if (Steady > Host && Losses > 2 * Fetch) {
    Losses = 0;
    return OnHost(Why::CpuIsFaster);
  }
  if (Gain >= Move)
    return OnGpu(Steady > Host || (Stays && Send == 0) ? Why::DataIsOnGpu : Why::GpuIsFaster);
  if (Savings + Gain >= Move)
    return OnGpu(Why::GpuHasPaid);
  Savings += Gain;
  return OnHost(Why::GpuNotYetPaid);
}

bool Chooser::timesGpu(const History &Past, const Demand &Wanted) {
  unsigned Samples = Past.Gpu.samples(Wanted.Ticks);
  return Samples < 2 || (Past.GpuStreak >= 64 && std::has_single_bit(Past.GpuStreak));
}

void Chooser::noteGpu(History &Past, const Demand &Wanted, double Seconds,
                      std::uint64_t CopiedBytes) {
  double Share =
      static_cast<double>(CopiedBytes - Past.CopiedBytes) / static_cast<double>(Wanted.Bytes + 1);
  if (Past.GpuStreak++ != 0)
    Past.Traffic += (Share - Past.Traffic) / (Past.GpuStreak <= TrialLaunches ? 1 : 4);
  Past.CopiedBytes = CopiedBytes;
  if (Seconds >= 0)
    Past.Gpu.note(Wanted.Ticks, std::max(Seconds - WaitSeconds, 0.0));
}

} // namespace parloop::runtime::choice
