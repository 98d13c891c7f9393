#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_DRYRUN_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_DRYRUN_H

#include "runtime/execute/cpu/Job.h"
#include "runtime/memory/HeldResults.h"

#include <functional>

namespace parloop::runtime::cpu {

/// Has \p Execute run the launch, and leaves its results in \p Withheld and not in the program.
///
/// Requires: the launch has passed its probes.
void runWithoutEffect(Job &Launch, HeldResults &Withheld, const std::function<void()> &Execute);

} // namespace parloop::runtime::cpu

#endif
