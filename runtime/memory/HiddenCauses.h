#ifndef PARLOOP_RUNTIME_MEMORY_HIDDENCAUSES_H
#define PARLOOP_RUNTIME_MEMORY_HIDDENCAUSES_H

#include "runtime/profile/Profile.h"
#include "runtime/support/RangeSet.h"

namespace parloop::runtime {

/// For the profile: what would have made data move, had not an earlier cause emptied the device.
/// Checked code goes on reporting while it is watching.
///
/// It is the owning thread's alone. Noting allocates nothing, since a signal handler may do it.
class HiddenCauses {
public:
  /// The device has given up its last bytes, \p Present, and alone had \p Stale.
  void beginWatching(RangeSet Present, RangeSet Stale);
  bool isWatching() const { return EventsLeft != 0; }
  /// \p Reason would have taken the bytes in \p Range, or with \p OnlyReads, fetched them.
  void note(const Cause &Reason, ByteRange Range, bool OnlyReads);
  /// The host's work must not stay checked for good, so watching ends after many of these.
  void countEvents(std::uint64_t Count) { EventsLeft -= std::min(EventsLeft, Count); }
  /// The device has data again, so the causes are worth knowing.
  void endWatching(Profile &Records);

private:
  struct Noted {
    /// A library may be unloaded, so the texts are copied.
    std::array<char, 256> File, Why;
    std::uint32_t Line;
    std::uint64_t Bytes;
  };

  RangeSet Lost, Fetched;
  std::uint64_t EventsLeft = 0;
  std::vector<Noted> Causes;
};

} // namespace parloop::runtime

#endif
