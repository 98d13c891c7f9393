// What the functions that programs call themselves have in common.
#ifndef PARLOOP_RUNTIME_ENTRY_API_API_H
#define PARLOOP_RUNTIME_ENTRY_API_API_H

#include "parloop/abi/HandWritten.h"
#include "runtime/dispatch/Runtime.h"
#include "runtime/entry/Process.h"

namespace parloop::runtime {

struct ApiError {
  abi::Fault Kind;
  std::string Message;
};

/// As withRuntime. An ApiError becomes the result and the thread's last error, and so does a
/// DeviceError, as a fault of the kind \p Otherwise.
int orFault(abi::Fault Otherwise, const std::function<void(Runtime &, Residency &)> &Work) noexcept;

/// What the program or the user has asked for, where no loop is named.
inline const DeviceChoice &wantedDevice(const Runtime &Instance) {
  return ThreadScope ? ThreadScope->Device : Instance.Chosen.Device;
}

/// Throws ApiError in a child that was forked after a driver had started.
void checkDrivers(const Runtime &Instance);

} // namespace parloop::runtime

#endif
