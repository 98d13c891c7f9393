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
#include <unistd.h>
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

static std::set<pid_t> listThreads() {
  std::set<pid_t> Threads;
  std::error_code Error;
  for (std::filesystem::directory_iterator Next("/proc/self/task", Error), End; Next != End;
       Next.increment(Error))
    Threads.insert(static_cast<pid_t>(std::strtol(Next->path().filename().c_str(), nullptr, 10)));
  return Threads;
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

static bool mayBelongToProgram(pid_t Thread) {
  // The C library blocks even its own signals while a thread starts or ends, which is soon over.
  constexpr std::uint64_t LibrarySignal = 1ULL << 31;
  constexpr int MostTries = 20;
  for (int Try = 1;; ++Try) {
    std::string Status = readFile(concat("/proc/self/task/", Thread, "/status"));
    constexpr std::string_view Key = "SigBlk:";
    std::size_t At = Status.find(Key);
    if (Status.find("State:\tZ") != std::string::npos)
      return false;
    if (At == std::string::npos)
      return true;
    std::uint64_t Mask = std::strtoull(&Status[At + Key.size()], nullptr, 16);
    if ((Mask & LibrarySignal) == 0 || Try == MostTries)
      return !isRuntimeMask(Mask);
    sched_yield();
  }
}

bool areProgramThreadsGone() {
  std::set<pid_t> Before = listThreads();
  // A thread may have started another and ended while the list was being read.
  return !Before.empty() && std::ranges::none_of(Before, mayBelongToProgram) &&
         listThreads() == Before;
}

bool isOnlyProgramThread() {
  // What earlier searches have found: the runtime's threads, and one that seemed not to be.
  static auto &Ours = *new std::set<pid_t>;
  static pid_t Other;
  pid_t Self = gettid();
  auto IsOther = [&](pid_t Thread) {
    return Thread != 0 && Thread != Self && mayBelongToProgram(Thread) &&
           tgkill(getpid(), Thread, 0) == 0;
  };
  if (IsOther(Other))
    return false;
  Other = 0;
  // The list is read until it has nothing new, for the reason above.
  constexpr int MostRounds = 4;
  for (int Round = 0; Round < MostRounds; ++Round) {
    std::set<pid_t> All = listThreads();
    if (All.erase(Self) == 0)
      return false;
    if (std::ranges::includes(Ours, All))
      return true;
    for (pid_t Thread : All)
      if (!Ours.contains(Thread) && IsOther(Thread)) {
        Other = Thread;
        return false;
      }
    Ours = std::move(All);
  }
  return false;
}

} // namespace parloop::runtime
