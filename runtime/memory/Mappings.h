#ifndef PARLOOP_RUNTIME_MEMORY_MAPPINGS_H
#define PARLOOP_RUNTIME_MEMORY_MAPPINGS_H

#include "runtime/support/RangeSet.h"

namespace parloop::runtime {

/// Finds shared mappings, whose bytes can be seen and changed through a file or another address.
/// It remembers its answers, so it must be replaced whenever the program may have mapped something.
class SharedMappings {
public:
  /// The parts of \p Ranges that may be shared.
  RangeSet within(const RangeSet &Ranges);

private:
  void readUpTo(std::uint64_t Address);

  /// Complete for the addresses below KnownEnd.
  RangeSet Known;
  std::uint64_t KnownEnd = 0;
};

} // namespace parloop::runtime

#endif
