// Decides how much to take from a device when the host misses a few bytes of an array.
#ifndef PARLOOP_RUNTIME_MEMORY_HABIT_H
#define PARLOOP_RUNTIME_MEMORY_HABIT_H

#include "runtime/support/RangeSet.h"

#include <optional>

namespace parloop::runtime {

/// What the host has read, or what it has written, of one array. A *round* lasts until a launch
/// takes the array back.
///
///   a few misses          take just their bytes
///   a scan                doubles its step
///   many misses           take all of a stretch, once they have cost as much as that does
///   the same as before    is taken all at once, at the first miss
///
/// So no round takes much longer than a copy of the whole array.
class Habit {
public:
  struct Array {
    ByteRange Limits;
    std::uint64_t Size = 0; ///< Less than that of Limits, if its rows are scattered.
    /// What the host cannot use yet, of this array and of others.
    const RangeSet &Missing;
    bool IsRead = false;
    std::uint64_t Round = 0;
  };

  /// What to take along with \p Wanted. \p Credit has the misses beyond the usual few that the
  /// program is still allowed, which is how a longer list of places is first learnt.
  RangeSet widen(const RangeSet &Wanted, const Array &Of, std::uint64_t &Credit);

private:
  void beginRound();
  bool trustsUsual() const;
  ByteRange continueScan(ByteRange Wanted, const Array &Of) const;
  void noteMiss(const RangeSet &Wanted, bool IsScan);
  bool isSparse(ByteRange Latest, const Array &Of) const;
  ByteRange findPaidStretch(ByteRange Around, const Array &Of, std::uint64_t &Credit) const;

  struct Tally {
    RangeSet Taken;
    /// The addresses of the misses that are paid for, in order.
    std::vector<std::uint64_t> Misses;
    std::uint64_t Calls = 0, Scans = 0, Excused = 0;
    /// What it has cost to go through lists of ranges, in bytes.
    std::uint64_t Listing = 0;
    bool TookUsual = false, IsWholesale = false;
  };

  std::uint64_t Round = 0;
  Tally Now;
  RangeSet Last; ///< What the last round has taken.
  /// What the last two rounds have both taken, and for how many rounds it has been about as large.
  RangeSet Usual;
  std::uint64_t Age = 0;
  /// How many misses it took to find that; empty if they were too many.
  std::optional<std::uint64_t> UsualMisses = 0;
};

} // namespace parloop::runtime

#endif
