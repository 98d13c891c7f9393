// How the library's entry points reach the runtime.
#ifndef PARLOOP_RUNTIME_PROCESS_H
#define PARLOOP_RUNTIME_PROCESS_H

#include "runtime/memory/Residency.h"

#include <functional>

namespace parloop::runtime {

/// This thread's data. Null before its first launch, and while it is inside the runtime, where
/// only a signal handler or a driver's callback could ask.
extern __thread Residency *IdleData [[gnu::tls_model("initial-exec")]];

/// Runs \p Work while no other thread is in the runtime, and stops the program if that fails.
void inTurn(const std::function<void(Residency &)> &Work) noexcept;

} // namespace parloop::runtime

#endif
