// Finds out whether a signal handler could notice that data is on a device.
#ifndef PARLOOP_RUNTIME_MEMORY_HANDLERS_H
#define PARLOOP_RUNTIME_MEMORY_HANDLERS_H

#include <atomic>
#include <cstdint>

namespace parloop::runtime {

/// How often followed files have installed a handler, on any thread.
extern constinit std::atomic<std::uint64_t> HandlerInstallations;

/// Whether a handler is installed that may use the program's data, or leave without returning. It
/// makes a system call for each signal.
bool hasIntrusiveHandler();
bool hasIntrusiveHandler(int Signal);

} // namespace parloop::runtime

#endif
