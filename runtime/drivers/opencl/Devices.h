#ifndef PARLOOP_RUNTIME_DRIVERS_OPENCL_DEVICES_H
#define PARLOOP_RUNTIME_DRIVERS_OPENCL_DEVICES_H

#include "runtime/device/Device.h"

namespace parloop::runtime::opencl {

/// See DeviceFinder.
std::vector<std::unique_ptr<Device>> findDevices();
/// Loading OpenCL on a machine with no GPU would only start a compiler for the CPU.
bool mayHaveGpu();

} // namespace parloop::runtime::opencl

#endif
