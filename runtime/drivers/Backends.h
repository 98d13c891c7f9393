#ifndef PARLOOP_RUNTIME_DRIVERS_BACKENDS_H
#define PARLOOP_RUNTIME_DRIVERS_BACKENDS_H

#include "runtime/device/Backend.h"

namespace parloop::runtime {

/// Those that this library can drive.
std::span<const Backend> knownBackends();

} // namespace parloop::runtime

#endif
