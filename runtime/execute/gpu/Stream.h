#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_STREAM_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_STREAM_H

#include "runtime/execute/gpu/Launch.h"

namespace parloop::runtime {

/// Like Launch::run, for data that does not fit the device. While the kernel runs on one chunk, the
/// last one comes down and the next goes up.
///
/// Requires: the thread has nothing on the device.
/// Throws:   a DeviceError with OutOfMemory, and a clause that says why, if it cannot be split.
Outcome runInChunks(Launch &Attempt);

} // namespace parloop::runtime

#endif
