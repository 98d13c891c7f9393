#ifndef PARLOOP_RUNTIME_MEMORY_ANSWERS_H
#define PARLOOP_RUNTIME_MEMORY_ANSWERS_H

#include "runtime/device/BufferPool.h"
#include "runtime/memory/Reach.h"

#include <list>

namespace parloop::runtime {

/// What an inspector found for one loop and one set of values.
struct Answer {
  const abi::Plan *Plan = nullptr;
  std::vector<std::uint64_t> Key;
  /// The rest holds for as long as no byte of Indices changes.
  bool IsCurrent = false;
  RangeSet Indices;
  Classes IndexClasses = AllClasses;
  Reach Needed;
  Lease PageTable;
  std::uint64_t PageTableVersion = 0; ///< Of the Placement.
  /// The changes that spoiled earlier answers. They may have hit mere padding, so the next
  /// inspection pads its windows short of them.
  RangeSet Unsteady;
};

class Answers {
public:
  /// Makes an empty one if need be. The reference lasts until the next call, or clear().
  Answer &find(const abi::Plan &Plan, const std::vector<std::uint64_t> &Key);
  /// Spoils the answers that depend on \p Changed. Rows share pages with the tables that lead to
  /// them, but no valid program reads as a pointer what it has written as a `double`.
  void noteChange(const RangeSet &Changed, Classes Written = AllClasses);
  void clear();
  bool empty() const { return Recent.empty(); }

  /// Grows whenever an answer is given, spoiled or dropped.
  std::uint64_t Version = 0;

private:
  std::list<Answer> Recent; ///< The latest first.
};

} // namespace parloop::runtime

#endif
