#ifndef PARLOOP_RUNTIME_CPU_REHEARSAL_H
#define PARLOOP_RUNTIME_CPU_REHEARSAL_H

#include "runtime/cpu/Job.h"
#include "runtime/verify/Trial.h"

#include <functional>

namespace parloop::runtime::cpu {

/// Has \p Execute run the launch, and leaves its results in \p Withheld and not in the program.
///
/// Requires: the launch has passed its probes.
void rehearse(Job &Launch, Trial &Withheld, const std::function<void()> &Execute);

} // namespace parloop::runtime::cpu

#endif
