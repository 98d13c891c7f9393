#ifndef PARLOOP_RUNTIME_DEVICE_BACKEND_H
#define PARLOOP_RUNTIME_DEVICE_BACKEND_H

#include "runtime/device/Device.h"

namespace parloop::runtime {

/// A kind of driver. Lists of them are in the order that `auto` prefers.
struct Backend {
  /// As in PARLOOP_DEVICE and the profile.
  std::string_view Name;
  /// What its hand-written kernels are written in.
  abi::ImageFormat Language;
  /// Loads the driver and lists its devices, the best first. Throws DeviceError rather than list
  /// none.
  std::vector<std::unique_ptr<Device>> (*Find)();
  /// A quick test that spares `auto` loading a driver in vain.
  bool (*MayHaveGpu)() = [] { return true; };
  /// Whether the program has its own use for this driver and has not started it yet. `auto` then
  /// starts none, since a child that the program forks could no longer use the GPU.
  bool (*IsReserved)() = [] { return false; };
};

} // namespace parloop::runtime

#endif
