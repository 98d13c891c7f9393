#ifndef PARLOOP_RUNTIME_SUPPORT_THREADPOOL_H
#define PARLOOP_RUNTIME_SUPPORT_THREADPOOL_H

#include <atomic>
#include <cstdint>
#include <memory>
#include <sched.h>

namespace parloop::runtime {

/// Threads that share numbered chunks with the caller.
///
/// Each starts on its own stretch of the chunks, the same on every call, so that data stays in its
/// caches; then it helps the others. The caller never waits for a thread that has not begun, so a
/// sleeping or descheduled one costs only its help.
class ThreadPool {
public:
  /// \p Size counts the caller. With \p Spins, idle threads poll for a moment before they sleep.
  ThreadPool(unsigned Size, bool Spins, const cpu_set_t *Allowed = nullptr);
  ThreadPool(const ThreadPool &) = delete;
  ~ThreadPool();

  /// Calls `Work(Thread, Chunk)`, which must not throw, once for each chunk. The caller is thread
  /// 0, and the others are below \p Threads; they are started on first need. While the pool is busy
  /// with another call, the caller does all the work.
  template <typename Function> void share(unsigned Threads, std::uint64_t Chunks, Function Work) {
    share(Threads, Chunks, &Work, [](void *Erased, unsigned Thread, std::uint64_t Chunk) {
      (*static_cast<Function *>(Erased))(Thread, Chunk);
    });
  }

  unsigned size() const { return Size; }
  bool spins() const { return Spins; }
  /// Counting the caller.
  unsigned started() const { return Started; }

private:
  using Caller = void (*)(void *Work, unsigned Thread, std::uint64_t Chunk);
  struct Member;

  void share(unsigned Threads, std::uint64_t Chunks, void *Erased, Caller Call);
  void grow(unsigned Threads);
  void serve(unsigned Thread);
  bool awaitOffer(unsigned Thread);
  void wakeFollowers(unsigned Thread);
  void takeChunks(unsigned Thread);

  std::atomic<unsigned> Size;
  const bool Spins;
  const cpu_set_t *const Allowed;
  std::unique_ptr<Member[]> Members;
  std::atomic<unsigned> Started = 1;
  std::atomic<bool> IsBusy = false;
  // The current job.
  void *Work = nullptr;
  Caller Call = nullptr;
  unsigned Sharers = 0;
  /// With few chunks, looking for more costs more than it finds, and is left to the caller.
  bool Steals = false;
};

} // namespace parloop::runtime

#endif
