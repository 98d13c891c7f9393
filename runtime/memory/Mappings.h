#ifndef PARLOOP_RUNTIME_MEMORY_MAPPINGS_H
#define PARLOOP_RUNTIME_MEMORY_MAPPINGS_H

#include "runtime/support/RangeSet.h"

#include <optional>

namespace parloop::runtime {

/// Finds shared mappings, whose bytes can be seen and changed through a file or another address.
class SharedMappings {
public:
  /// The parts of \p Ranges that may be shared.
  RangeSet within(const RangeSet &Ranges);
  /// To be called whenever the program may have mapped something.
  void forget() { Known.reset(); }

private:
  std::optional<RangeSet> Known;
};

} // namespace parloop::runtime

#endif
