// The part of OpenCL 1.2 that we use, from whichever loader is installed when the program runs.
#ifndef PARLOOP_RUNTIME_DRIVERS_OPENCL_API_H
#define PARLOOP_RUNTIME_DRIVERS_OPENCL_API_H

#include "runtime/support/Text.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace parloop::runtime::opencl {

#define PARLOOP_OPENCL_FUNCTIONS(X)                                                                \
  X(GetPlatformIDs)                                                                                \
  X(GetDeviceIDs)                                                                                  \
  X(GetDeviceInfo)                                                                                 \
  X(CreateContext)                                                                                 \
  X(CreateCommandQueue)                                                                            \
  X(CreateProgramWithSource)                                                                       \
  X(BuildProgram)                                                                                  \
  X(GetProgramBuildInfo)                                                                           \
  X(ReleaseProgram)                                                                                \
  X(CreateKernel)                                                                                  \
  X(ReleaseKernel)                                                                                 \
  X(GetKernelInfo)                                                                                 \
  X(GetKernelArgInfo)                                                                              \
  X(GetKernelWorkGroupInfo)                                                                        \
  X(SetKernelArg)                                                                                  \
  X(CreateBuffer)                                                                                  \
  X(ReleaseMemObject)                                                                              \
  X(EnqueueMapBuffer)                                                                              \
  X(EnqueueWriteBuffer)                                                                            \
  X(EnqueueReadBuffer)                                                                             \
  X(EnqueueWriteBufferRect)                                                                        \
  X(EnqueueReadBufferRect)                                                                         \
  X(EnqueueCopyBuffer)                                                                             \
  X(EnqueueFillBuffer)                                                                             \
  X(EnqueueNDRangeKernel)                                                                          \
  X(WaitForEvents)                                                                                 \
  X(GetEventInfo)                                                                                  \
  X(GetEventProfilingInfo)                                                                         \
  X(ReleaseEvent)                                                                                  \
  X(Flush)                                                                                         \
  X(Finish)

inline constexpr cl_device_info DeviceIlVersion = 0x105B, DeviceHasTimeoutNv = 0x4005;

struct Api {
  /// Loads the driver, or throws DeviceError.
  Api();

#define PARLOOP_DECLARE(NAME) decltype (&cl##NAME)(NAME) = nullptr;
  PARLOOP_OPENCL_FUNCTIONS(PARLOOP_DECLARE)
#undef PARLOOP_DECLARE
  /// From OpenCL 2.1, so it may be null.
  cl_program (*CreateProgramWithIL)(cl_context, const void *, std::size_t, cl_int *) = nullptr;
};

/// Throws a DeviceError that says "cannot ACTION" and why, unless \p Code means success.
void check(cl_int Code, const char *Action);

/// Calls one of the clGet...Info functions for a string.
std::string queryText(auto Query, auto... Keys) {
  std::size_t Size = 0;
  if (Query(Keys..., 0, nullptr, &Size) != CL_SUCCESS)
    return {};
  std::string Text(Size, '\0');
  Query(Keys..., Size, Text.data(), nullptr);
  return std::string(trim(Text.c_str()));
}

} // namespace parloop::runtime::opencl

#endif
