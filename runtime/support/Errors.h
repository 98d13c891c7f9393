// The ways in which a launch ends early. None of them leaves parloop_launch.
#ifndef PARLOOP_RUNTIME_SUPPORT_ERRORS_H
#define PARLOOP_RUNTIME_SUPPORT_ERRORS_H

#include <string>

namespace parloop::runtime {

/// No device may run this launch. No value of the program has changed.
struct Refusal {
  std::string Reason;
};

/// A private array needs more room, so the launch must start again. Likewise.
struct Overflow {
  /// An index into abi::Plan::Capacities.
  std::size_t Capacity = 0;
};

/// This device cannot run this launch, though another might. Likewise.
struct DeviceError {
  std::string Reason;
  /// The same loop may succeed later, with less data.
  bool OutOfMemory = false;
  /// All that the driver's compiler has said, if a build has failed.
  std::string Log = {};
};

inline constexpr const char *ShutDownReason =
    "the program is exiting, and the driver has shut down";

/// The program must stop.
struct FatalError {
  std::string Message;
  /// Some of its memory is stale, so not even its exit handlers may run.
  bool LostData = false;
};

} // namespace parloop::runtime

#endif
