#include "runtime/dispatch/Chooser.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace parloop::runtime {

/// No GPU queues a kernel, answers a wait or reads its memory faster than this.
static constexpr double QueueSeconds = 2e-6, WaitSeconds = 8e-6, MemoryRate = 5e12;
/// About what a driver takes to build a loop's kernels.
static constexpr double BuildSeconds = 0.02;
/// A launch that is guessed to take this long on the host is worth timing there first.
static constexpr double LongSeconds = 0.01;
/// What the account on the GPU starts with, for the costs of first launches.
static constexpr double Allowance = 3e-3;
/// Trying the other side again may add one part in this many to a loop's time.
static constexpr double Exploration = 32;

const char *describe(Why Reason) {
  switch (Reason) {
  case Why::TooSmall:
    return "it is too small to gain from threads";
  case Why::CheckTooDear:
    return "checking it would take too much of its time";
  case Why::ProbeTooDear:
    return "testing its addresses first would take longer than running it";
  case Why::OriginalOnTrial:
    return "it is being timed against the threads";
  case Why::OriginalIsFaster:
    return "it has proved faster than the threads";
  case Why::OriginalIsSettled:
    return "it ran as written before, and threads would round differently";
  case Why::NoGpu:
    return "no GPU can run it";
  case Why::GpuRefuses:
    return "the GPU has lately refused it";
  case Why::CpuRefuses:
    return "it has lately failed its checks on the host";
  case Why::CpuOnTrial:
    return "it has not been timed on the host yet";
  case Why::CpuIsFaster:
    return "a GPU would be no faster, with the copies";
  case Why::GpuNotYetPaid:
    return "a GPU has not yet paid for its start and its first copies";
  case Why::GpuNotReady:
    return "the GPU is not ready for it yet";
  case Why::GpuIsFaster:
    return "the GPU is faster, even with the copies";
  case Why::GpuHasPaid:
    return "it has repeated enough for the GPU to pay";
  case Why::DataIsOnGpu:
    return "its data is on the GPU";
  }
  return "";
}

double GpuState::copySeconds(std::uint64_t Bytes) const {
  return Bytes == 0 ? 0 : 2 * WaitSeconds + static_cast<double>(Bytes) / BusRate;
}

bool History::affordsCheck(std::uint64_t Ticks, bool IsUneven, double Now) {
  constexpr double Share = 1.0 / 16;
  double Earned = Share * TickSeconds * static_cast<double>(Ticks);
  // The guess at nested loops of unknown length may be far too high. But such a loop may have grown
  // since it was measured, which the clock then shows.
  if (double Measured = IsUneven ? Work.predict(Ticks) : -1; Measured >= 0)
    Earned = Share * (Share * (Now - CheckedAt) > CheckSeconds ? Now - CheckedAt : Measured);
  CheckCredit = std::min(CheckCredit, 16 * CheckSeconds) + Earned;
  return CheckCredit >= CheckSeconds;
}

void History::noteCheck(double Start, double End) {
  CheckedAt = End;
  CheckCredit -= CheckSeconds;
  CheckSeconds = std::min(End - Start, 2 * CheckSeconds);
}

void History::noteWastedProbe(double Launches) {
  constexpr double Share = 1.0 / 16;
  ProbePause =
      std::max(ProbePause, static_cast<std::uint32_t>(std::clamp(Launches / Share, 0.0, 1024.0)));
  ProbesToSkip = ProbePause;
  ProbePause = std::min(4 * ProbePause + 1, 1024U);
}

double History::originalSeconds(std::uint64_t Ticks) const {
  return Host.Original.samples(Ticks) != 0 ? Host.Original.predict(Ticks)
                                           : std::max(secondsOf(Ticks), Work.predict(Ticks));
}

/// Spans can take fifty times as long as the loop. Later launches may be spared them, but the only
/// sign that there will be many is that there have been many.
double History::allowForSpans(std::uint64_t Ticks, std::uint64_t UnevenIterations) const {
  constexpr double Unnoticed = 2e-3, ForOneRow = 100e-9, Share = 1.0 / 8;
  // Until it is measured, each iteration of a loop of unknown length may be long.
  double Doubt = Host.Original.samples(Ticks) != 0 ? 0 : static_cast<double>(UnevenIterations);
  return Unnoticed + 2 * originalSeconds(Ticks) + ForOneRow * Doubt + Share * SecondsSoFar;
}

bool History::skipsProbe(std::uint64_t Ticks) {
  // The loop has turned out to be far longer than the guess against which its checks were weighed.
  if (DeclinedAfter != 0 && Host.Original.samples(Ticks) != 0 &&
      Host.Original.predict(Ticks) > 8 * std::exchange(DeclinedAfter, 0))
    ProbesToSkip = 0;
  bool Skips = ProbesToSkip != 0;
  ProbesToSkip -= Skips;
  return Skips;
}

std::uint64_t History::measuredTicks(std::uint64_t Ticks, bool IsUneven) const {
  return IsUneven
             ? static_cast<std::uint64_t>(std::clamp(Work.predict(Ticks), 0.0, 1e6) / TickSeconds)
             : 0;
}

/// Until it is measured, the host is taken to do well with its threads and vectors.
double History::hostSeconds(const Demand &Wanted) const {
  constexpr double TooShortToShare = 3e-6;
  if (double Measured = Host.predict(Wanted.Ticks); Measured >= 0)
    return Measured;
  double Plain = secondsOf(Wanted.Ticks);
  return std::max(Plain / Wanted.Threads / 4, std::min(Plain, TooShortToShare));
}

double History::gpuSeconds(const Demand &Wanted) const {
  double Seconds = Gpu.isKnown(Wanted.Ticks) ? Gpu.predict(Wanted.Ticks)
                                             : static_cast<double>(Wanted.Bytes) / MemoryRate;
  return InspectorSeconds +
         (Wanted.IsWaitedFor ? Seconds + 2 * WaitSeconds : std::max(Seconds, QueueSeconds));
}

bool History::timesGpu(const Demand &Wanted) const {
  constexpr unsigned MostRuns = 64;
  constexpr double MostSeconds = 0.01;
  return Gpu.samples(Wanted.Ticks) < 2 || Surprise != 0 || UntimedRuns >= MostRuns ||
         UntimedSeconds >= MostSeconds;
}

bool Chooser::wantsDriver(double Age) const {
  // The wait at exit should be small beside the plain build's time.
  constexpr double WaitAtExit = 0.25, Share = 1.0 / 8;
  return CoversMove && Saved + Share * Age >= WaitAtExit;
}

/// Charges the copies that have happened since the last launch, whatever has forced them.
void Chooser::settleAccount(const GpuState &Gpu) {
  constexpr double SecondPatience = 32, MostPatience = 256;
  double Copying = Gpu.CopySeconds - std::exchange(CopySeconds, Gpu.CopySeconds);
  if (!IsOnGpu)
    return;
  // Data that goes up for the first time is an investment, and has a trip each way to spare.
  if (Gpu.UsedBytes > PeakBytes)
    Balance += 3 * Gpu.copySeconds(Gpu.UsedBytes - std::exchange(PeakBytes, Gpu.UsedBytes));
  Balance -= Copying;
  // Old gains must not hide a change in the program for long.
  if (double Most = 4 * Allowance + 8 * Gpu.copySeconds(PeakBytes); Balance >= Most) {
    Balance = Most;
    Patience = FirstPatience;
  }
  if (Balance >= 0)
    return;
  IsOnGpu = false;
  Credit = 0;
  Patience = std::clamp(4 * Patience, SecondPatience, MostPatience);
  LastPeakBytes = PeakBytes;
}

/// For a loop that takes \p Loss longer on the GPU, where \p Leaving is the cost of the copies that
/// a run on the host would force.
Why Chooser::chooseForSlowLoop(History &Past, double Loss, double Leaving) {
  constexpr double MostTolerance = 64;
  if (Loss >= Leaving)
    return Why::CpuIsFaster;
  if ((Past.Regret += Loss) < (IsOnGpu ? Past.Tolerance : 1) * Leaving)
    return Why::DataIsOnGpu;
  // If it comes here again, its neighbours have taken the data back.
  Past.Regret = 0;
  Past.Tolerance = std::min(4 * Past.Tolerance, MostTolerance);
  return Why::CpuIsFaster;
}

Why Chooser::choose(History &Past, const Demand &Wanted, const GpuState &Gpu) {
  settleAccount(Gpu);
  double Host = Past.hostSeconds(Wanted), Kernel = Past.gpuSeconds(Wanted);
  double Send = Gpu.copySeconds(Wanted.MissingBytes), Return = Gpu.copySeconds(Wanted.WrittenBytes);
  double Fetch = Gpu.copySeconds(Wanted.StaleBytes), Fresh = Gpu.copySeconds(Wanted.FreshBytes);
  double Leaving = Fetch + Gpu.copySeconds(Wanted.SpoiltBytes);
  // What it gains if nothing stays on the GPU afterwards, and if everything does.
  double Alone = Host + Fetch - Kernel - Send - Return;
  double Steady = Wanted.MayStay ? Host - Kernel - Fresh : Alone;
  // A run on the host that is of the chooser's own making says nothing against the GPU.
  auto Excused = [&](Why Reason) {
    Balance += Leaving;
    return Reason;
  };

  if (!IsOnGpu && Steady > 0) {
    Credit += Steady;
    Saved += Host * std::max(Wanted.Threads / 2, 1U);
    std::uint64_t Needed = std::max(Wanted.WorkingSet, LastPeakBytes);
    double Move = Allowance + Gpu.copySeconds(Needed - std::min(Needed, Gpu.UsedBytes));
    CoversMove = Credit >= Patience * Move || !Wanted.MayStay;
    // Loops that cannot follow yet will keep taking their data back.
    bool MayLead = Steady > 2 * Gpu.copySeconds(Gpu.UnbuiltBytes);
    if (CoversMove && Wanted.MayStay && Gpu.IsReady && Gpu.HasKernel && MayLead) {
      IsOnGpu = true;
      Balance = Allowance;
      PeakBytes = 0;
    }
  }

  Why Reason = Steady > 0 ? Why::GpuNotYetPaid : Why::CpuIsFaster;
  if (Kernel >= Host && Wanted.MayStay)
    Reason = chooseForSlowLoop(Past, Kernel + Send - Host, Leaving);
  else if (Alone > 0)
    Reason = Send == 0 && Fetch != 0 ? Why::DataIsOnGpu : Why::GpuIsFaster;
  else if (IsOnGpu && Wanted.MayStay && Host + Leaving > Kernel + std::min(Fresh, Send))
    Reason = Send == 0 ? Why::DataIsOnGpu : Why::GpuHasPaid;

  if (!isForGpu(Reason)) {
    // The GPU may have been busy with another program, or the loop's data may have changed.
    // Each size earns its own second look, since a large one costs far more than a small one.
    float &Spent = Past.SecondsOnHost[std::bit_width(Wanted.Ticks)];
    if (Kernel >= Host &&
        (Spent += static_cast<float>(Host)) > 2 * Exploration * (Kernel + Send + Return)) {
      Past.Gpu.forget(Wanted.Ticks);
      Past.InspectorSeconds = Spent = 0;
    }
    return Reason;
  }
  if (!Gpu.IsReady || (!Gpu.HasKernel && Leaving < BuildSeconds))
    return Excused(Why::GpuNotReady);
  // The first runs on the host also start threads and fault pages in.
  if (constexpr unsigned Enough = 3;
      Past.Host.samples(Wanted.Ticks) < Enough && Host > QueueSeconds) {
    bool IsCheap = !Past.Host.isKnown(Wanted.Ticks) && Wanted.IsResumable &&
                   (Host >= LongSeconds ? 4 * Leaving < Host : Wanted.IsUneven && Leaving == 0);
    // A host that is slower by far is not worth another look.
    bool IsDue =
        Past.SecondsOnGpu > Exploration * (std::min(Host, 4 * Kernel) + Leaving + Allowance) &&
        Host < Exploration * Kernel;
    if (IsCheap || IsDue) {
      Past.SecondsOnGpu = 0;
      return Excused(Why::CpuOnTrial);
    }
  }
  return Reason;
}

/// One long time may be an interruption. Two in a row mean that the loop's data has changed.
static void noteKernelTime(History &Past, std::uint64_t Ticks, double Seconds) {
  bool IsSurprise =
      Past.Gpu.isKnown(Ticks) && Seconds > 2 * (Past.Gpu.predict(Ticks) + WaitSeconds);
  double Earlier = std::exchange(Past.Surprise, 0);
  if (!IsSurprise)
    Past.Gpu.note(Ticks, Seconds);
  else if (Earlier != 0)
    Past.Gpu.set(Ticks, std::min(Earlier, Seconds));
  else
    Past.Surprise = Seconds;
}

void Chooser::noteGpu(History &Past, const Demand &Wanted, double Seconds,
                      double InspectorSeconds) {
  bool WasKnown = Past.Gpu.isKnown(Wanted.Ticks);
  if (Seconds >= 0)
    noteKernelTime(Past, Wanted.Ticks, std::max(Seconds - WaitSeconds, 0.0));
  // The first launches inspect what later ones remember.
  if (constexpr std::uint64_t FirstRuns = 2; Past.GpuRuns++ >= FirstRuns)
    Past.InspectorSeconds += (InspectorSeconds - Past.InspectorSeconds) / 4;
  double Kernel = Past.gpuSeconds(Wanted);
  Past.SecondsOnGpu += Kernel;
  Past.UntimedRuns = Seconds < 0 ? Past.UntimedRuns + 1 : 0;
  Past.UntimedSeconds = Seconds < 0 ? Past.UntimedSeconds + Kernel : 0;
  // Neither a guess at the host nor one loop's first trial is a reason for all of them to leave.
  double Gain = Past.hostSeconds(Wanted) - Kernel;
  Balance += Past.Host.isKnown(Wanted.Ticks) && WasKnown ? Gain : std::max(Gain, 0.0);
}

} // namespace parloop::runtime
