#include "runtime/entry/RuntimeLock.h"
#include "runtime/entry/Process.h"
#include "runtime/memory/FollowedCode.h"

#include <pthread.h>
#include <sched.h>

// NOLINTNEXTLINE(readability-identifier-naming): a C symbol.
__thread const std::uint8_t *parloop_filter;

namespace parloop::runtime {

__thread Residency *ThreadData, *IdleData;

/// The table is never written, so it takes no memory.
alignas(abi::Scratch) static std::uint8_t EmptyFilter[abi::FilterSize + sizeof(abi::Scratch)];
__thread const std::uint8_t *ThreadTable = EmptyFilter;

static void setFilter(const std::uint8_t *Filter) {
  if (!Filter != !parloop_filter)
    countResidentThread(Filter != nullptr);
  parloop_filter = Filter;
  ThreadTable = Filter ? Filter : EmptyFilter;
}

static pthread_mutex_t Mutex = PTHREAD_MUTEX_INITIALIZER;
static std::atomic<unsigned> Waiters;
[[gnu::tls_model("initial-exec")]] static thread_local bool IsHeld;

bool RuntimeLock::isHeld() { return IsHeld; }
bool RuntimeLock::isAwaited() const { return Waiters.load(std::memory_order_relaxed) != 0; }

/// While data stays on a device, the program's handlers are known, and most are harmless.
static bool mayHaveIntrusiveHandler() {
  return !parloop_filter || !ThreadData || ThreadData->Hidden.isWatching() ||
         ThreadData->IsExposedToHandlers;
}

void RuntimeLock::acquire() {
  Errno = errno;
  IsHeld = true;
  IdleData = nullptr;
  if (pthread_mutex_trylock(&Mutex) != 0) {
    Signals.admitInterrupts();
    ++Waiters;
    pthread_mutex_lock(&Mutex);
    --Waiters;
  }
  Busy.store(true, std::memory_order_relaxed);
  if (ThreadData)
    ThreadData->resume();
}

void RuntimeLock::release() {
  if (ThreadData)
    ThreadData->resume();
  setFilter(ThreadData ? ThreadData->filter() : nullptr);
  Busy.store(false, std::memory_order_relaxed);
  pthread_mutex_unlock(&Mutex);
  IdleData = ThreadData;
  IsHeld = false;
  errno = Errno;
}

RuntimeLock::RuntimeLock(Deferred *Later) : Held(Later ? *Later : Own) {
  if (!Later)
    Own.hold();
  if (Held.Mask)
    Signals.adopt(*Held.Mask);
  acquire();
}

RuntimeLock::~RuntimeLock() {
  release();
  Held.Mask = Signals.detach();
  if (&Held == &Own)
    Own.deliver();
}

void RuntimeLock::Deferred::hold() {
  // A request that is already on its way heeds the type, but not the state.
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &CancellationType);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &Cancellation);
  if (mayHaveIntrusiveHandler())
    Mask = SignalDeferral::block();
}

void RuntimeLock::Deferred::deliver() const {
  if (Mask)
    pthread_sigmask(SIG_SETMASK, &*Mask, nullptr);
  if (Cancellation != PTHREAD_CANCEL_DISABLE)
    pthread_setcancelstate(Cancellation, nullptr);
  if (CancellationType != PTHREAD_CANCEL_DEFERRED)
    pthread_setcanceltype(CancellationType, nullptr);
}

void RuntimeLock::yield() {
  release();
  // If a handler ends the thread, the launch's destructors need the lock too.
  struct Return {
    ~Return() {
      Lock.Signals.begin();
      Lock.acquire();
    }
    RuntimeLock &Lock;
  } Later = {*this};
  Signals.endUnwindably();
  // The mutex is not fair, and a waiter takes a while to wake.
  while (isAwaited() && !isBusy())
    sched_yield();
}

void RuntimeLock::whileLocked(const std::function<void()> &Work) {
  pthread_mutex_lock(&Mutex);
  Work();
  pthread_mutex_unlock(&Mutex);
}

void RuntimeLock::reset() {
  IdleData = ThreadData = nullptr;
  parloop_filter = nullptr;
  ThreadTable = EmptyFilter;
  forgetResidentThreads();
  Busy = false;
  Waiters = 0;
  pthread_mutex_init(&Mutex, nullptr);
}

} // namespace parloop::runtime
