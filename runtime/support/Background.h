#ifndef PARLOOP_RUNTIME_SUPPORT_BACKGROUND_H
#define PARLOOP_RUNTIME_SUPPORT_BACKGROUND_H

#include "runtime/support/Processors.h"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace parloop::runtime {

/// Starts jobs in order on a few threads, which exist only while there are some.
class Background {
public:
  class Job {
  public:
    explicit Job(std::function<void()> Work) : Work(std::move(Work)) {}
    /// It has run, or has been cancelled. What it has written may then be read.
    bool hasEnded() const { return Ended; }

  private:
    friend class Background;
    std::function<void()> Work;
    std::atomic<bool> Ended = false;
  };

  explicit Background(Processors &Cores) : Cores(Cores) {}
  Background(const Background &) = delete;
  ~Background() { cancel(); }

  /// \p Work must not throw.
  std::shared_ptr<Job> post(std::function<void()> Work);
  /// Waits for \p Wanted if it is running. If it is still waiting, it never runs.
  void withdraw(Job &Wanted);
  /// Drops the waiting jobs, and waits for the running ones. Any thread may call it at any time.
  void cancel();
  /// A job with several stages calls this between them. Returns whether to leave out the rest.
  bool betweenStages();

  /// A job must not be running when a driver's exit handlers do, and those may be registered at any
  /// moment. So this is called before a job is posted and after each of its stages, to register a
  /// handler that comes before them.
  void (*WatchExit)() = [] {};

private:
  void serve();

  Processors &Cores;
  std::mutex Mutex;
  std::condition_variable Changed;
  std::list<std::shared_ptr<Job>> Waiting;
  /// How many threads it has. It is counted among the processors, so that launches leave them room.
  std::atomic<unsigned> &Busy = Cores.Occupied;
  std::atomic<unsigned> Cancellers = 0;
};

} // namespace parloop::runtime

#endif
