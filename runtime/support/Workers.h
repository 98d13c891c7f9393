#ifndef PARLOOP_RUNTIME_SUPPORT_WORKERS_H
#define PARLOOP_RUNTIME_SUPPORT_WORKERS_H

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace parloop::runtime {

/// Threads that are started on first need, and sleep between tasks.
class Workers {
public:
  using Task = std::function<void(unsigned Thread)>;

  Workers() = default;
  Workers(const Workers &) = delete;
  ~Workers();

  /// Runs \p Work here as thread 0, and on as many of the threads up to \p Count - 1 as can start
  /// before that returns. Waits for those, and rethrows the first exception.
  void share(unsigned Count, const Task &Work);

private:
  void serve(unsigned Thread);
  void perform(const Task &Work, unsigned Thread);

  std::mutex Mutex;
  std::condition_variable Posted, Done;
  std::vector<std::thread> Threads;
  const Task *Current = nullptr;
  std::uint64_t Round = 0;
  unsigned Wanted = 0, Running = 0;
  std::exception_ptr Failure;
  bool Stopping = false;
};

} // namespace parloop::runtime

#endif
