// Walks the runs of an exact footprint.
#ifndef PARLOOP_RUNTIME_MEMORY_STRIDED_H
#define PARLOOP_RUNTIME_MEMORY_STRIDED_H

#include "runtime/check/Check.h"
#include "runtime/support/RangeSet.h"

#include <optional>

namespace parloop::runtime {

/// Ranges that hold every run, and no page that a run does not touch. Empty if there are too many.
std::optional<RangeSet> coverRuns(const Footprint &Exact);

/// Exactly the runs. Empty if there are too many to keep track of.
std::optional<RangeSet> listRuns(const Footprint &Exact);

} // namespace parloop::runtime

#endif
