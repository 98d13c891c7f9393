#include "runtime/support/Background.h"
#include "runtime/support/Threads.h"

#include <algorithm>

namespace parloop::runtime {

static constexpr unsigned MostThreads = 8;
static thread_local bool IsServing;

std::shared_ptr<Background::Job> Background::post(std::function<void()> Work) {
  auto New = std::make_shared<Job>(std::move(Work));
  WatchExit();
  const cpu_set_t &Allowed = Cores.allowed();
  unsigned Most = std::clamp(Cores.usable() / 2, 1U, MostThreads);
  std::lock_guard Lock(Mutex);
  Waiting.push_back(New);
  if (Busy >= Most)
    return New;
  auto *Main = +[](void *Self) -> void * {
    static_cast<Background *>(Self)->serve();
    return nullptr;
  };
  if (pthread_t Thread; startThread(Thread, Main, this, &Allowed)) {
    ++Busy;
    pthread_detach(Thread);
  } else if (Busy == 0) {
    Waiting.clear();
    New->Ended = true;
  }
  return New;
}

void Background::serve() {
  pthread_setname_np(pthread_self(), "parloop-driver");
  IsServing = true;
  std::unique_lock Lock(Mutex);
  while (!Waiting.empty()) {
    std::shared_ptr<Job> Next = std::move(Waiting.front());
    Waiting.pop_front();
    Lock.unlock();
    Next->Work();
    WatchExit();
    Lock.lock();
    Next->Ended = true;
    Changed.notify_all();
  }
  --Busy;
  Changed.notify_all();
}

bool Background::betweenStages() {
  if (IsServing)
    WatchExit();
  return IsServing && Cancellers != 0;
}

void Background::withdraw(Job &Wanted) {
  std::unique_lock Lock(Mutex);
  if (Waiting.remove_if([&](const auto &Other) { return Other.get() == &Wanted; }) != 0)
    Wanted.Ended = true;
  Changed.wait(Lock, [&] { return Wanted.hasEnded(); });
}

void Background::cancel() {
  // The job may need the loader's lock, which the caller has if it is a library's constructor.
  constexpr std::chrono::seconds Patience(30);
  if (IsServing || Busy == 0)
    return;
  std::unique_lock Lock(Mutex);
  for (; !Waiting.empty(); Waiting.pop_front())
    Waiting.front()->Ended = true;
  ++Cancellers;
  Changed.wait_for(Lock, Patience, [&] { return Busy == 0; });
  --Cancellers;
}

} // namespace parloop::runtime
