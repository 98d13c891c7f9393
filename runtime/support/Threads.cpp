#include "runtime/support/Threads.h"
#include "runtime/support/Signals.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <optional>
#include <ranges>
#include <set>
#include <sys/resource.h>
#include <vector>

namespace parloop::runtime {

/// A thread may run the program's own code, which expects the stack that its main thread has.
static std::size_t stackSize() {
  constexpr rlim_t Most = 256 << 20;
  rlimit Limit = {};
  getrlimit(RLIMIT_STACK, &Limit);
  return std::clamp<rlim_t>(Limit.rlim_cur, LargeStack, Most);
}

bool startThread(pthread_t &Thread, void *(*Main)(void *), void *Data, const cpu_set_t *Allowed) {
  SignalBlocker Blocker;
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstacksize(&Attributes, stackSize());
  if (Allowed)
    pthread_attr_setaffinity_np(&Attributes, sizeof *Allowed, Allowed);
  // The attributes may ask for more than a container or the thread-local data leaves.
  bool Started = pthread_create(&Thread, &Attributes, Main, Data) == 0 ||
                 pthread_create(&Thread, nullptr, Main, Data) == 0;
  pthread_attr_destroy(&Attributes);
  return Started;
}

static std::set<std::string> listThreads() {
  std::set<std::string> Folders;
  std::error_code Error;
  for (std::filesystem::directory_iterator Next("/proc/self/task", Error), End; Next != End;
       Next.increment(Error))
    Folders.insert(Next->path());
  return Folders;
}

void runConcurrently(std::size_t Count, const std::function<void(std::size_t)> &Work) {
  struct Share {
    std::packaged_task<void()> Task;
    std::optional<pthread_t> Thread;
  };
  std::vector<Share> Shares(Count);
  for (std::size_t I = 0; I < Count; ++I)
    Shares[I].Task = std::packaged_task<void()>([&Work, I] { Work(I); });
  auto Main = [](void *Own) -> void * {
    static_cast<Share *>(Own)->Task();
    return nullptr;
  };
  for (Share &Next : std::views::reverse(Shares))
    if (pthread_t Thread; &Next != Shares.data() && startThread(Thread, Main, &Next))
      Next.Thread = Thread;
    else
      Next.Task();
  for (Share &Next : Shares)
    if (Next.Thread)
      pthread_join(*Next.Thread, nullptr);
  for (Share &Next : Shares)
    Next.Task.get_future().get();
}

bool areProgramThreadsGone() {
  std::set<std::string> Before = listThreads();
  for (const std::string &Folder : Before) {
    std::string Status = readFile(Folder + "/status");
    if (Status.find("State:\tZ") != std::string::npos)
      continue;
    constexpr std::string_view Key = "SigBlk:";
    std::size_t Mask = Status.find(Key);
    if (Mask == std::string::npos ||
        !isRuntimeMask(std::strtoull(&Status[Mask + Key.size()], nullptr, 16)))
      return false;
  }
  // A thread may have started another and ended while the list was being read.
  return !Before.empty() && listThreads() == Before;
}

} // namespace parloop::runtime
