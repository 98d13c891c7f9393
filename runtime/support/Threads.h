// The runtime's own threads, among those of the program.
#ifndef PARLOOP_RUNTIME_SUPPORT_THREADS_H
#define PARLOOP_RUNTIME_SUPPORT_THREADS_H

#include <cstddef>
#include <functional>
#include <pthread.h>
#include <sched.h>

namespace parloop::runtime {

/// Enough for a driver's compiler.
inline constexpr std::size_t LargeStack = 8 << 20;

/// Starts a thread that takes none of the program's signals. Without \p Allowed, it may run where
/// the calling thread may. Returns false if the system has no more threads to give.
bool startThread(pthread_t &Thread, void *(*Main)(void *), void *Data,
                 const cpu_set_t *Allowed = nullptr);

/// Calls \p Work with each number below \p Count, on a thread of its own where one can be had. It
/// throws what the first of them throws, once all have ended.
void runConcurrently(std::size_t Count, const std::function<void(std::size_t)> &Work);

/// Whether every living thread is the runtime's or a driver's. No other thread may be in the
/// runtime meanwhile.
bool areProgramThreadsGone();
/// Likewise, but for the calling thread. It is quick if no thread has started since it last looked.
bool isOnlyProgramThread();

} // namespace parloop::runtime

#endif
