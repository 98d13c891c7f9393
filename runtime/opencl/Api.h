// The part of OpenCL 1.2 that we use, from whichever loader is installed when the program runs.
#ifndef PARLOOP_RUNTIME_OPENCL_API_H
#define PARLOOP_RUNTIME_OPENCL_API_H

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
  X(GetKernelWorkGroupInfo)                                                                        \
  X(SetKernelArg)                                                                                  \
  X(CreateBuffer)                                                                                  \
  X(ReleaseMemObject)                                                                              \
  X(EnqueueMapBuffer)                                                                              \
  X(EnqueueWriteBuffer)                                                                            \
  X(EnqueueReadBuffer)                                                                             \
  X(EnqueueCopyBuffer)                                                                             \
  X(EnqueueFillBuffer)                                                                             \
  X(EnqueueNDRangeKernel)                                                                          \
  X(WaitForEvents)                                                                                 \
  X(GetEventProfilingInfo)                                                                         \
  X(ReleaseEvent)                                                                                  \
  X(Flush)                                                                                         \
  X(Finish)

struct Api {
  /// Loads the driver, or throws DeviceError.
  Api();

#define PARLOOP_DECLARE(NAME) decltype (&cl##NAME)(NAME) = nullptr;
  PARLOOP_OPENCL_FUNCTIONS(PARLOOP_DECLARE)
#undef PARLOOP_DECLARE
};

/// Throws a DeviceError that says "cannot ACTION" and why, unless \p Code means success.
void check(cl_int Code, const char *Action);

} // namespace parloop::runtime::opencl

#endif
