#include "runtime/dispatch/HostChooser.h"

#include <algorithm>
#include <bit>

namespace parloop::runtime {

/// The first trial waits until the leader has run this many times as long as it will take.
static constexpr unsigned Patience = 8, MostTrials = 3;
/// Where `cpu` beats the guess at the original by this much, a trial could only cost.
static constexpr double Hopeless = 8;

HostChooser::Runner HostChooser::choose(std::uint64_t Ticks, bool IsUneven, unsigned Threads) {
  if (Cpu.samples(Ticks) < 2)
    return Runner::Cpu;
  double OnCpu = Cpu.predict(Ticks);
  double Guess = IsUneven ? OnCpu * Threads : TickSeconds * static_cast<double>(Ticks);
  bool IsMeasured = Original.samples(Ticks) != 0;
  double AsWritten = IsMeasured ? Original.predict(Ticks) : std::max(Guess, OnCpu * Threads);
  if ((IsMeasured ? AsWritten : Guess) > Hopeless * OnCpu)
    return Runner::Cpu;

  Lead &Now = Leads[std::bit_width(Ticks)];
  if (bool OriginalLeads = AsWritten < 0.9 * OnCpu; OriginalLeads != Now.IsOriginals)
    Now = {.Trials = 1, .IsOriginals = OriginalLeads};
  Now.Seconds += static_cast<float>(Now.IsOriginals ? AsWritten : OnCpu);
  if (Now.Seconds < (Patience << 2 * Now.Trials) * (Now.IsOriginals ? OnCpu : AsWritten))
    return Now.IsOriginals ? Runner::Original : Runner::Cpu;
  Now.Seconds = 0;
  Now.Trials += Now.Trials < MostTrials;
  return Now.IsOriginals ? Runner::Cpu : Runner::OriginalOnTrial;
}

double HostChooser::predict(std::uint64_t Ticks) const {
  bool IsOnlyOriginal = !Cpu.isKnown(Ticks) && Original.isKnown(Ticks);
  return (Leads[std::bit_width(Ticks)].IsOriginals || IsOnlyOriginal ? Original : Cpu)
      .predict(Ticks);
}

} // namespace parloop::runtime
