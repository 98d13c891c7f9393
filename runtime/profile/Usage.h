#ifndef PARLOOP_RUNTIME_PROFILE_USAGE_H
#define PARLOOP_RUNTIME_PROFILE_USAGE_H

#include "runtime/profile/Timeline.h"

#include <array>
#include <map>

namespace parloop::runtime {

struct CopyRecord;

/// What the launches of a loop have cost, undone ones included.
struct Usage {
  /// \p Lane is a device, or empty for the calling thread. \p Detail must outlive the profile.
  void spend(Activity What, Interval When, std::string_view Lane = {},
             std::string_view Detail = {}) {
    Seconds[static_cast<unsigned>(What)] += When.Seconds;
    if (Trace)
      Trace->add(What, When, Place, Lane, Detail);
  }

  std::uint64_t BytesToDevice = 0, BytesToHost = 0;
  /// The seconds are measured only if this is set.
  bool Timed = false;
  std::array<double, ActivityNames.size()> Seconds = {};
  /// The part of the copies' time in which the device was moving bytes.
  double BusSeconds = 0;
  /// The time of the copies, by what has forced them.
  std::map<const CopyRecord *, double> Forced;
  Timeline *Trace = nullptr;
  std::string Place; ///< FILE:LINE.
};

} // namespace parloop::runtime

#endif
