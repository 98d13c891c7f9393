#ifndef PARLOOP_RUNTIME_EXECUTE_REHEARSALS_H
#define PARLOOP_RUNTIME_EXECUTE_REHEARSALS_H

#include "runtime/execute/Executor.h"

namespace parloop::runtime {

/// Runs the plan's rehearsals, unless it remembers them, and brings the values of \p Call up to
/// date with their results. Throws Refusal if an array cannot be copied for each iteration.
void rehearse(Request &Call);

} // namespace parloop::runtime

#endif
