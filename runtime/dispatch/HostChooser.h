#ifndef PARLOOP_RUNTIME_DISPATCH_HOSTCHOOSER_H
#define PARLOOP_RUNTIME_DISPATCH_HOSTCHOOSER_H

#include "runtime/dispatch/Rates.h"

namespace parloop::runtime {

/// Holds `cpu` against the original loop, which needs no probes and no idle cores. The faster gets
/// the launches, and the other is tried again ever more rarely.
class HostChooser {
public:
  enum class Runner : std::uint8_t { Cpu, Original, OriginalOnTrial };

  /// With \p IsUneven, the ticks only tell launches apart, and are no guess at their time.
  /// \p Threads is how many times as many `cpu` has as the original loop.
  Runner choose(std::uint64_t Ticks, bool IsUneven, unsigned Threads);
  /// The time of the faster; negative if neither has been measured.
  double predict(std::uint64_t Ticks) const;
  /// As in Rates, for the two together.
  bool isKnown(std::uint64_t Ticks) const { return Cpu.isKnown(Ticks) || Original.isKnown(Ticks); }
  unsigned samples(std::uint64_t Ticks) const {
    return Cpu.samples(Ticks) + Original.samples(Ticks);
  }

  Rates Cpu, Original;

private:
  struct Lead {
    /// Since the last trial.
    float Seconds = 0;
    std::uint8_t Trials = 0;
    bool IsOriginals = false;
  };
  BySize<Lead> Leads = {};
};

} // namespace parloop::runtime

#endif
