#include "runtime/device/Device.h"
#include "runtime/drivers/cuda/Devices.h"
#include "runtime/drivers/opencl/Devices.h"

namespace parloop::runtime {

std::vector<std::unique_ptr<Device>> findInstalledDevices(Backend Kind) {
  return Kind == Backend::Cuda ? cuda::findDevices() : opencl::findDevices();
}

} // namespace parloop::runtime
