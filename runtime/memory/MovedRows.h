// Rows that are not evenly spaced on the host, which a launch sees at made-up addresses that are.
#ifndef PARLOOP_RUNTIME_MEMORY_MOVEDROWS_H
#define PARLOOP_RUNTIME_MEMORY_MOVEDROWS_H

#include "runtime/support/RangeSet.h"

namespace parloop::runtime {

/// Those of one table.
struct MovedRows {
  /// Consecutive rows that the host does space evenly. No two runs share a byte.
  struct Run {
    ByteRange Host;
    std::uint64_t Shift = 0; ///< From a host address to the made-up one, modulo 2^64.

    ByteRange seen() const { return {Host.Begin + Shift, Host.End + Shift}; }
  };

  ByteRange seen() const { return Runs.front().seen().hull(Runs.back().seen()); }

  std::vector<Run> Runs; ///< Their made-up addresses ascend.
  /// The launch reaches none of this many bytes at the end of a run, which may not be mapped.
  std::uint64_t Slack = 0;
};

/// The table whose made-up addresses \p Seen is among, or null.
const MovedRows *findMoved(std::span<const MovedRows> Tables, ByteRange Seen);
/// The host's addresses for \p Seen, which lies in one of \p Tables or in none.
RangeSet onHost(std::span<const MovedRows> Tables, RangeSet Seen);

/// Where the rows of a loop's flat form are.
struct RowPlaces {
  /// Whether two bases take turns in memory, and so share no byte although their hulls overlap.
  bool areInterleaved(std::uint32_t Base, std::uint32_t Other) const {
    return std::ranges::count(Interleaved, std::pair(Base, Other)) != 0;
  }

  /// The entries that say so. A GPU holds them too, so that any change to them is noticed.
  RangeSet Entries;
  std::vector<MovedRows> Moved;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> Interleaved;
};

} // namespace parloop::runtime

#endif
