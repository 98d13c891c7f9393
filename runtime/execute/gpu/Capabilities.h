// What a kernel needs of a device beyond the least that its API guarantees.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_CAPABILITIES_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_CAPABILITIES_H

#include "runtime/device/Device.h"

namespace parloop::runtime {

struct Capabilities {
  bool Double = false, Denormals = false, ExactDivision = false, LongAtomics = false;
};

/// Throws a DeviceError that names the first one that the device lacks.
void requireCapabilities(const DeviceInfo &Info, Capabilities Needed);

} // namespace parloop::runtime

#endif
