// How the library's entry points reach the runtime.
#ifndef PARLOOP_RUNTIME_ENTRY_PROCESS_H
#define PARLOOP_RUNTIME_ENTRY_PROCESS_H

#include "runtime/dispatch/Settings.h"
#include "runtime/memory/Residency.h"

#include <functional>

namespace parloop::runtime {

class Runtime;

/// This thread's data. Null before its first launch, and while it is inside the runtime, where
/// only a signal handler or a driver's callback could ask.
extern __thread Residency *IdleData [[gnu::tls_model("initial-exec")]];

/// One call of parloop_push_device.
struct ScopedDevice {
  DeviceChoice Device;
  ScopedDevice *Outer;
};
extern __thread ScopedDevice *ThreadScope [[gnu::tls_model("initial-exec")]];
/// Where this thread's last marked loop has run; null before the first.
extern __thread const char *ThreadLastPlace [[gnu::tls_model("initial-exec")]];

/// Runs \p Work while no other thread is in the runtime, and stops the program if that fails.
void inTurn(const std::function<void(Residency &)> &Work) noexcept;
/// Likewise, for work that may start a driver.
void withRuntime(const std::function<void(Runtime &, Residency &)> &Work) noexcept;

/// The marked loops that have run sequentially and are in no LoopRecord. Requires a turn.
std::uint64_t unrecordedRuns();

} // namespace parloop::runtime

#endif
