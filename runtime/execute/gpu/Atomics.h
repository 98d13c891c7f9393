// The program's own atomics. Its other threads may update them while a kernel updates a copy, so
// they never stay on the device, and what the kernel has changed is applied to them as an update.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_ATOMICS_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_ATOMICS_H

#include "runtime/execute/Executor.h"
#include "runtime/memory/Reach.h"

namespace parloop::runtime {

/// Makes the device give up its copy of the atomics, so that the launch takes a fresh snapshot.
/// Throws DeviceError if they cannot be told from the other bytes that the loop writes.
void releaseAtomics(const Request &Call, const Reach &Needed);

/// Gives the host all results and then the atomics, since a thread that sees one of those change
/// may go on to read the others.
void publishAtomics(const Request &Call, const Reach &Needed);

} // namespace parloop::runtime

#endif
