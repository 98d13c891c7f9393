#include "runtime/drivers/opencl/Api.h"
#include "runtime/drivers/Library.h"

namespace parloop::runtime::opencl {

Api::Api() {
  Library Driver("libOpenCL.so.1");
#define PARLOOP_BIND(NAME) Driver.bind(NAME, "cl" #NAME);
  PARLOOP_OPENCL_FUNCTIONS(PARLOOP_BIND)
#undef PARLOOP_BIND
  Driver.tryBind(CreateProgramWithIL, "clCreateProgramWithIL");
}

static bool isOutOfMemory(cl_int Code) {
  return Code == CL_MEM_OBJECT_ALLOCATION_FAILURE || Code == CL_OUT_OF_HOST_MEMORY ||
         Code == CL_INVALID_BUFFER_SIZE;
}

static const char *meaningOf(cl_int Code) {
  switch (Code) {
  case CL_DEVICE_NOT_AVAILABLE:
    return ": the device is not available";
  case CL_COMPILER_NOT_AVAILABLE:
    return ": the driver has no compiler";
  case CL_OUT_OF_RESOURCES:
    return ": out of resources";
  case CL_INVALID_WORK_GROUP_SIZE:
  case CL_INVALID_WORK_ITEM_SIZE:
    return ": the device or the kernel does not allow that group size";
  case CL_INVALID_GLOBAL_WORK_SIZE:
    return ": too many threads";
  case CL_INVALID_ARG_SIZE:
    return ": an argument has the wrong size";
  case CL_INVALID_BUILD_OPTIONS:
    return ": invalid build options";
  case CL_INVALID_KERNEL_NAME:
    return ": the program has no kernel of that name";
  case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
    return ": it failed on the device";
  default:
    return isOutOfMemory(Code) ? ": out of memory" : "";
  }
}

void check(cl_int Code, const char *Action) {
  if (Code != CL_SUCCESS)
    throw DeviceError{concat("cannot ", Action, " (OpenCL error ", Code, meaningOf(Code), ")"),
                      isOutOfMemory(Code)};
}

} // namespace parloop::runtime::opencl
