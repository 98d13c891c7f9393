// Walks the runs of an exact footprint.
#ifndef PARLOOP_RUNTIME_MEMORY_STRIDED_H
#define PARLOOP_RUNTIME_MEMORY_STRIDED_H

#include "runtime/check/Check.h"
#include "runtime/memory/RangeSet.h"

#include <optional>

namespace parloop::runtime {

/// Ranges that hold every run, and no page that a run does not touch. Empty if there are too many.
std::optional<RangeSet> coverRuns(const Footprint &Exact);

/// Copies the parts of the runs that lie in \p Host to the program, from a copy of that range.
void storeRuns(const Footprint &Exact, ByteRange Host, const char *Copy);

} // namespace parloop::runtime

#endif
