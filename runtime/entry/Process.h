// How the library's entry points reach the runtime.
#ifndef PARLOOP_RUNTIME_ENTRY_PROCESS_H
#define PARLOOP_RUNTIME_ENTRY_PROCESS_H

#include "parloop/abi/Launch.h"
#include "runtime/device/DeviceList.h"
#include "runtime/dispatch/Settings.h"
#include "runtime/memory/Residency.h"

#include <functional>

namespace parloop::runtime {

struct Runtime;
class RuntimeLock;

/// This thread's data. Null before its first launch, and while it is inside the runtime, where
/// only a signal handler or a driver's callback could ask.
extern __thread Residency *IdleData [[gnu::tls_model("initial-exec")]];

/// For abi::Binding::TableOffset.
extern __thread const std::uint8_t *ThreadTable [[gnu::tls_model("initial-exec")]];

/// One call of parloop_push_device.
struct ScopedDevice {
  DeviceChoice Device;
  ScopedDevice *Outer;
};
extern __thread ScopedDevice *ThreadScope [[gnu::tls_model("initial-exec")]];
/// Where this thread's last marked loop has run; null before the first.
extern __thread const char *ThreadLastPlace [[gnu::tls_model("initial-exec")]];

/// Runs \p Work while no other thread is in the runtime, and stops the program if that fails.
void withLock(const std::function<void(Residency &)> &Work) noexcept;
/// Likewise, for work that may start a driver.
void withRuntime(const std::function<void(Runtime &, Residency &)> &Work) noexcept;

/// Makes the runtime and this thread's record if need be, and tells \p Lock of them.
Runtime &enter(RuntimeLock &Lock);
/// Null before the first launch. Needs no lock.
Runtime *currentRuntime();
/// To be called, with the lock, after anything that may have started a driver or its compiler.
void watchDrivers();
/// Has this thread take the lock once more as it ends.
void watchThreadEnd();
[[noreturn]] void stop(const FatalError &Error);

/// The marked loops that this thread has run sequentially without taking the lock.
extern __thread std::uint64_t ThreadUnrecorded [[gnu::tls_model("initial-exec")]];
/// Those of all threads, which are in no LoopRecord. Requires the lock.
std::uint64_t unrecordedRuns();

/// Whether nothing keeps this thread from leaving a launch to the original loop without the lock.
inline bool mayPassOver() { return !parloop_filter && !ThreadScope; }
/// Does so, and returns what the stub is to be told.
inline int passOver() {
  ThreadLastPlace = SequentialLabel;
  if (ThreadUnrecorded++ == 0)
    watchThreadEnd();
  return abi::RunOriginal;
}
int passOverForLackOfMemory();

} // namespace parloop::runtime

#endif
