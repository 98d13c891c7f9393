#ifndef PARLOOP_RUNTIME_USAGE_H
#define PARLOOP_RUNTIME_USAGE_H

#include <chrono>
#include <cstdint>

namespace parloop::runtime {

/// What the launches of a loop have cost, undone ones included.
struct Usage {
  std::uint64_t BytesToDevice = 0, BytesToHost = 0;
  /// The seconds are measured only if this is set.
  bool Timed = false;
  double KernelSeconds = 0, InspectorSeconds = 0, BuildSeconds = 0;
  double ToDeviceSeconds = 0, ToHostSeconds = 0;
};

/// Adds its own lifetime to a total.
class Stopwatch {
public:
  Stopwatch(bool Enabled, double &Seconds) : Seconds(Enabled ? &Seconds : nullptr) {
    if (Enabled)
      Start = Clock::now();
  }
  Stopwatch(const Stopwatch &) = delete;
  ~Stopwatch() {
    if (Seconds)
      *Seconds += std::chrono::duration<double>(Clock::now() - Start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  double *Seconds;
  Clock::time_point Start;
};

} // namespace parloop::runtime

#endif
