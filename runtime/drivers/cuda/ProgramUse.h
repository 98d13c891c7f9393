// Whether the program uses CUDA itself.
#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_PROGRAMUSE_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_PROGRAMUSE_H

namespace parloop::runtime::cuda {

/// Means nothing once the runtime has loaded the driver.
bool isUsedByProgram();
/// It does, and has not started the driver yet.
bool isReservedByProgram();

} // namespace parloop::runtime::cuda

#endif
