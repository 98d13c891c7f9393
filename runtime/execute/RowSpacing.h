// How the rows that a launch reaches through its tables lie in memory.
#ifndef PARLOOP_RUNTIME_EXECUTE_ROWSPACING_H
#define PARLOOP_RUNTIME_EXECUTE_ROWSPACING_H

#include "runtime/execute/Executor.h"

namespace parloop::runtime {

/// Rows from one block, or from one allocation after another, are evenly spaced, and the flat form
/// runs on them where they are. Holes in the heap break them into runs, which it sees as one.
class RowSpacing {
public:
  /// Reads the entries that \p Call may load. Null if \p Flat, its flat form, cannot stand for it.
  static std::shared_ptr<const RowSpacing> find(const Request &Call, Request &Flat);

  /// Whether the entries still hold what they did.
  bool isCurrent(const Request &Call) const;
  /// As Request::evaluate, with the tables' slots.
  bool evaluate(Request &Flat) const;
  /// Settles what the check of \p Flat cannot see: that it writes no entry, and that nothing else
  /// reaches the rows that move.
  bool isApart(const Request &Flat, const Findings &Found) const;

  RowPlaces Places;
  std::uint64_t Count = 0; ///< Of rows, in all tables.

private:
  struct Table {
    /// As in abi::RowTable, but the pitch is in bytes.
    std::uint64_t First = 0, Length = 0;
    std::int64_t Pitch = 0;
    /// The entries, and what they held.
    ByteRange Bytes;
    std::vector<char> Copy;
  };
  class Finder;

  const std::vector<abi::RowTable> *Form = nullptr;
  std::vector<Table> Tables;
};

} // namespace parloop::runtime

#endif
