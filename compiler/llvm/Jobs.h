// Running LLVM's back ends, which take most of a loop's time, beside the rest of the compiler.
#ifndef PARLOOP_COMPILER_LLVM_JOBS_H
#define PARLOOP_COMPILER_LLVM_JOBS_H

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/thread.h"

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

namespace parloop {

/// Code that is made when it is first asked for. Copies share it.
class Job {
public:
  using Work = llvm::unique_function<llvm::Expected<std::string>()>;

  Job() = default;
  /// \p Make owns all that it needs, and may run on any thread. Jobs with the same \p Key make the
  /// same code.
  Job(std::string Key, Work Make);

  /// Runs the job, or waits for the thread that does. An empty job gives no code.
  llvm::Expected<std::string> result() const;

private:
  friend class Workers;
  struct State;
  std::shared_ptr<State> Shared;
};

/// Threads that run jobs before their results are asked for.
class Workers {
public:
  /// With \p MayUseThreads false, they only find equal jobs.
  explicit Workers(bool MayUseThreads);
  Workers(const Workers &) = delete;
  /// Waits for the jobs that have begun.
  ~Workers();

  /// Queues \p Next, or replaces it by an earlier job with its key.
  void start(Job &Next);
  /// Runs jobs on this thread too, until all have begun.
  void help();

private:
  std::optional<Job> take(bool Waits);

  unsigned MostThreads = 0;
  llvm::StringMap<Job> Known;
  std::vector<llvm::thread> Threads;
  std::mutex Mutex;
  std::condition_variable Changed;
  std::deque<Job> Queue;
  bool IsClosed = false;
};

} // namespace parloop

#endif
