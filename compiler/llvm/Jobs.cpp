#include "compiler/llvm/Jobs.h"

#include "llvm/Pass.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace parloop {

/// One thread cannot make jobs fast enough for more.
static constexpr unsigned MaxThreads = 8;
/// Clang's parser recurses deeply, and a thread's default is only 2 MiB under `ulimit -s
/// unlimited`.
static constexpr std::optional<unsigned> StackBytes = 64 << 20;

struct Job::State {
  State(std::string Key, Work Make) : Key(std::move(Key)), Make(std::move(Make)) {}

  void run() {
    std::call_once(Once, [this] {
      if (Error Fault = std::exchange(Make, nullptr)().moveInto(Code))
        Failure = toString(std::move(Fault));
    });
  }

  std::string Key;
  Work Make;
  std::once_flag Once;
  std::string Code;
  std::optional<std::string> Failure;
};

Job::Job(std::string Key, Work Make)
    : Shared(std::make_shared<State>(std::move(Key), std::move(Make))) {}

Expected<std::string> Job::result() const {
  if (!Shared)
    return "";
  Shared->run();
  if (Shared->Failure)
    return createStringError(*Shared->Failure);
  return Shared->Code;
}

Workers::Workers(bool MayUseThreads) {
  // `-ftime-trace` and `-ftime-report` see only this thread.
  if (MayUseThreads && !timeTraceProfilerEnabled() && !TimePassesIsEnabled)
    MostThreads = std::min(hardware_concurrency().compute_thread_count() - 1, MaxThreads);
}

Workers::~Workers() {
  {
    std::scoped_lock Lock(Mutex);
    IsClosed = true;
  }
  Changed.notify_all();
  for (llvm::thread &Next : Threads)
    Next.join();
}

std::optional<Job> Workers::take(bool Waits) {
  std::unique_lock Lock(Mutex);
  Changed.wait(Lock, [&] { return !Waits || IsClosed || !Queue.empty(); });
  if (IsClosed || Queue.empty())
    return std::nullopt;
  Job Next = std::move(Queue.front());
  Queue.pop_front();
  return Next;
}

void Workers::start(Job &Next) {
  if (!Next.Shared)
    return;
  auto [Entry, IsNew] = Known.try_emplace(Next.Shared->Key, Next);
  Next = Entry->second;
  if (!IsNew)
    return;
  {
    std::scoped_lock Lock(Mutex);
    Queue.push_back(Next);
  }
  Changed.notify_one();
  if (Threads.size() < MostThreads)
    Threads.emplace_back(StackBytes, [this] {
      while (std::optional<Job> Taken = take(/*Waits=*/true))
        Taken->Shared->run();
    });
}

void Workers::help() {
  while (std::optional<Job> Taken = take(/*Waits=*/false))
    Taken->Shared->run();
}

} // namespace parloop
