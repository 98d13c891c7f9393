#ifndef PARLOOP_RUNTIME_DRIVERS_OPENCL_CHANNELS_H
#define PARLOOP_RUNTIME_DRIVERS_OPENCL_CHANNELS_H

#include "runtime/device/Device.h"
#include "runtime/drivers/opencl/Api.h"

#include <bit>

namespace parloop::runtime::opencl {

inline cl_mem memoryOf(Buffer B) { return std::bit_cast<cl_mem>(B.Handle); }

/// Of a command that has finished; 0 unless its queue is timed.
double secondsOf(const Api &Cl, cl_event Event);

/// Channels share one \p Queue, since two may not change one buffer at once.
std::unique_ptr<Channel> makeChannel(const Api &Cl, cl_context Context, cl_command_queue Queue,
                                     std::uint64_t Size, bool Timed);

} // namespace parloop::runtime::opencl

#endif
