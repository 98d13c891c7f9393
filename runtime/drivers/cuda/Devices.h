#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_DEVICES_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_DEVICES_H

#include "runtime/device/Device.h"

namespace parloop::runtime::cuda {

/// See DeviceFinder.
std::vector<std::unique_ptr<Device>> findDevices();

} // namespace parloop::runtime::cuda

#endif
