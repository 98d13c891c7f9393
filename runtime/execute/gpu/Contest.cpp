#include "runtime/execute/gpu/Contest.h"

#include <algorithm>

namespace parloop::runtime {

/// The first run of a kernel is often slow, so each rival gets this many.
static constexpr std::size_t Tries = 2;
/// Waiting for a shorter kernel takes too much of its time to tell.
static constexpr double ShortestTimed = 40e-6;
/// Each rival must be built, so the loop must first have run for this long.
static constexpr double SecondsPerRival = 0.5;
/// A rival must win by more than noise.
static constexpr double Margin = 0.95;

Contest::Turn Contest::next() {
  std::size_t Rival = Timings / Tries;
  if (++Launches <= Tries || Rival == Seconds.size())
    return {Leader};
  double Spent = static_cast<double>(Launches) * Seconds[Leader];
  bool IsDue = Rival == 0 || (Seconds[0] >= ShortestTimed &&
                              Spent >= SecondsPerRival * static_cast<double>(Rival));
  return IsDue ? Turn{Rival, true} : Turn{Leader};
}

void Contest::report(Turn Taken, double Measured) {
  double &Own = Seconds[Taken.Rival];
  Own = Own == 0 ? Measured : std::min(Own, Measured);
  if (++Timings % Tries == 0 && Own < Margin * Seconds[Leader])
    Leader = Taken.Rival;
}

} // namespace parloop::runtime
