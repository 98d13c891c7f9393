#include "runtime/support/Workers.h"
#include "runtime/support/HostState.h"

#include <system_error>
#include <utility>

namespace parloop::runtime {

Workers::~Workers() {
  {
    std::lock_guard Lock(Mutex);
    Stopping = true;
  }
  Posted.notify_all();
  for (std::thread &Thread : Threads)
    Thread.join();
}

void Workers::perform(const Task &Work, unsigned Thread) {
  try {
    Work(Thread);
  } catch (...) {
    std::lock_guard Lock(Mutex);
    if (!Failure)
      Failure = std::current_exception();
  }
}

void Workers::serve(unsigned Thread) {
  std::unique_lock Lock(Mutex);
  for (std::uint64_t Served = 0;; Served = Round) {
    Posted.wait(Lock, [&] { return Stopping || (Current && Round != Served && Thread < Wanted); });
    if (Stopping)
      return;
    const Task &Work = *Current;
    ++Running;
    Lock.unlock();
    perform(Work, Thread);
    Lock.lock();
    if (--Running == 0)
      Done.notify_one();
  }
}

void Workers::share(unsigned Count, const Task &Work) {
  if (Count <= 1)
    return Work(0);
  std::unique_lock Lock(Mutex);
  try {
    while (Threads.size() + 1 < Count) {
      SignalBlocker Blocker;
      Threads.emplace_back(&Workers::serve, this, Threads.size() + 1);
    }
  } catch (const std::system_error &) {
    Count = Threads.size() + 1;
  }
  Current = &Work;
  Wanted = Count;
  ++Round;
  Lock.unlock();
  Posted.notify_all();
  perform(Work, 0);
  Lock.lock();
  Current = nullptr;
  Done.wait(Lock, [&] { return Running == 0; });
  if (Failure)
    std::rethrow_exception(std::exchange(Failure, nullptr));
}

} // namespace parloop::runtime
