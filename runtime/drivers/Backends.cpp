#include "runtime/drivers/Backends.h"
#include "runtime/drivers/cuda/Devices.h"
#include "runtime/drivers/cuda/ProgramUse.h"
#include "runtime/drivers/opencl/Devices.h"

namespace parloop::runtime {

std::span<const Backend> knownBackends() {
  static constexpr Backend All[] = {{.Name = "cuda",
                                     .Language = abi::ImageFormat::Ptx,
                                     .Find = cuda::findDevices,
                                     .IsReserved = cuda::isReservedByProgram},
                                    {.Name = "opencl",
                                     .Language = abi::ImageFormat::OpenCL,
                                     .Find = opencl::findDevices,
                                     .MayHaveGpu = opencl::mayHaveGpu}};
  return All;
}

} // namespace parloop::runtime
