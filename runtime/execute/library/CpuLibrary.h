#ifndef PARLOOP_RUNTIME_EXECUTE_LIBRARY_CPULIBRARY_H
#define PARLOOP_RUNTIME_EXECUTE_LIBRARY_CPULIBRARY_H

#include "runtime/execute/library/Task.h"
#include "runtime/support/ThreadPool.h"

namespace parloop::runtime::library {

/// The results do not depend on how many \p Threads there are. If it throws std::bad_alloc, nothing
/// has changed.
void runOnCpu(const Task &Call, ThreadPool &Pool, unsigned Threads, ScratchMemory &Scratch);

} // namespace parloop::runtime::library

#endif
