// Builds OpenCL programs, and reads what their kernels take.
#ifndef PARLOOP_RUNTIME_DRIVERS_OPENCL_PROGRAMS_H
#define PARLOOP_RUNTIME_DRIVERS_OPENCL_PROGRAMS_H

#include "runtime/device/Device.h"
#include "runtime/drivers/opencl/Api.h"

namespace parloop::runtime::opencl {

cl_program buildProgram(const Api &Cl, cl_context Context, cl_device_id Id, const DeviceInfo &Info,
                        const Source &Text);

/// The program must be a hand-written one.
std::vector<Parameter> queryParameters(const Api &Cl, cl_kernel Code);

} // namespace parloop::runtime::opencl

#endif
