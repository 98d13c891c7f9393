#ifndef PARLOOP_RUNTIME_DISPATCH_RANDOMPOLICY_H
#define PARLOOP_RUNTIME_DISPATCH_RANDOMPOLICY_H

#include "runtime/dispatch/Router.h"

namespace parloop::runtime {

/// PARLOOP_DEVICE=random, for tests: does with a launch any of the things that `auto` might, as
/// \p Draw says. Returns false for the original loop.
bool runAtRandom(Router &Routes, Gpus &Devices, Attempt &Call, std::uint64_t Draw);

} // namespace parloop::runtime

#endif
