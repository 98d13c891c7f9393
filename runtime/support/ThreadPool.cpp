#include "runtime/support/ThreadPool.h"
#include "runtime/support/Polling.h"
#include "runtime/support/Threads.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

// ThreadSanitizer sees the threads' calls of the C library, but not the atomics that order them.
// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): its names.
extern "C" [[gnu::weak]] void __tsan_acquire(void *Address);
extern "C" [[gnu::weak]] void __tsan_release(void *Address);
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)

namespace parloop::runtime {

/// Longer than the serial code between the loops of a time step usually takes, and short enough
/// that an idle program does not seem busy.
static constexpr std::chrono::microseconds SpinTime(1000);

namespace {
enum State : std::uint32_t { Idle, Offered, Working, Dismissed };
} // namespace

struct ThreadPool::Member {
  alignas(128) std::atomic<std::uint32_t> Is = Idle;
  /// The member waits for Is to leave Idle; the caller, for it to leave Working.
  std::atomic<bool> Sleeps = false, IsAwaited = false;
  ThreadPool *Owner = nullptr;
  pthread_t Thread = {};
  /// What is left of its stretch.
  alignas(128) std::atomic<std::uint64_t> Next = 0;
  std::uint64_t End = 0;
};

static void futex(std::atomic<std::uint32_t> &Word, int Operation, std::uint32_t Value) {
  syscall(SYS_futex, &Word, Operation, Value, nullptr, nullptr, 0);
}

static void annotate(void (*Hook)(void *), void *Address) {
  if (Hook)
    Hook(Address);
}

/// Returns false if \p Word is still \p Value when it is time to sleep.
static bool pollWhile(const std::atomic<std::uint32_t> &Word, std::uint32_t Value, bool Spins) {
  return pollUntil([&] { return Word.load(std::memory_order_acquire) != Value; }, Spins, SpinTime);
}

static void sleepWhile(std::atomic<std::uint32_t> &Word, std::uint32_t Value,
                       std::atomic<bool> &Sleeping) {
  Sleeping = true;
  if (Word == Value)
    futex(Word, FUTEX_WAIT_PRIVATE, Value);
  Sleeping = false;
}

ThreadPool::ThreadPool(unsigned Size, bool Spins, const cpu_set_t *Allowed)
    : Size(Size), Spins(Spins), Allowed(Allowed), Members(new Member[Size]) {}

ThreadPool::~ThreadPool() {
  for (unsigned Thread = 1; Thread < Started; ++Thread) {
    Members[Thread].Is = Dismissed;
    futex(Members[Thread].Is, FUTEX_WAKE_PRIVATE, 1);
    pthread_join(Members[Thread].Thread, nullptr);
  }
}

void ThreadPool::grow(unsigned Threads) {
  auto Main = [](void *Self) -> void * {
    Member &Own = *static_cast<Member *>(Self);
    Own.Owner->serve(&Own - Own.Owner->Members.get());
    return nullptr;
  };
  for (; Started < Threads; ++Started) {
    Member &New = Members[Started];
    New.Owner = this;
    if (!startThread(New.Thread, Main, &New, Allowed)) {
      Size = Started.load();
      break;
    }
  }
}

/// Waking is slow, so it spreads as a tree.
void ThreadPool::wakeFollowers(unsigned Thread) {
  for (unsigned Follower : {2 * Thread + 1, 2 * Thread + 2})
    if (Follower < Started && Members[Follower].Sleeps && Members[Follower].Is == Offered)
      futex(Members[Follower].Is, FUTEX_WAKE_PRIVATE, 2);
}

void ThreadPool::takeChunks(unsigned Thread) {
  for (unsigned Step = 0; Step < (Thread == 0 || Steals ? Sharers : 1); ++Step) {
    Member &From = Members[(Thread + Step) % Sharers];
    while (From.Next.load(std::memory_order_relaxed) < From.End)
      if (std::uint64_t Chunk = From.Next.fetch_add(1, std::memory_order_relaxed); Chunk < From.End)
        Call(Work, Thread, Chunk);
  }
}

bool ThreadPool::awaitOffer(unsigned Thread) {
  Member &Own = Members[Thread];
  for (;;) {
    if (!pollWhile(Own.Is, Idle, Spins))
      sleepWhile(Own.Is, Idle, Own.Sleeps);
    std::uint32_t Seen = Offered;
    if (Own.Is.compare_exchange_strong(Seen, Working) || Seen == Dismissed)
      return Seen == Offered;
  }
}

void ThreadPool::serve(unsigned Thread) {
  pthread_setname_np(pthread_self(), "parloop");
  std::fesetenv(FE_DFL_ENV);
  Member &Own = Members[Thread];
  while (awaitOffer(Thread)) {
    wakeFollowers(Thread);
    annotate(__tsan_acquire, this);
    takeChunks(Thread);
    annotate(__tsan_release, &Sharers);
    Own.Is = Idle;
    if (Own.IsAwaited)
      futex(Own.Is, FUTEX_WAKE_PRIVATE, 2);
  }
}

void ThreadPool::share(unsigned Threads, std::uint64_t Chunks, void *Erased, Caller Each) {
  Threads = std::min<std::uint64_t>({Threads, Size, Chunks});
  if (Threads <= 1 || IsBusy.exchange(true, std::memory_order_acquire)) {
    for (std::uint64_t Chunk = 0; Chunk < Chunks; ++Chunk)
      Each(Erased, 0, Chunk);
    return;
  }
  Work = Erased;
  Call = Each;
  Sharers = Threads;
  Steals = Chunks > 2 * std::uint64_t{Threads};
  for (unsigned Thread = 0; Thread < Threads; ++Thread) {
    Members[Thread].Next.store(Chunks * Thread / Threads, std::memory_order_relaxed);
    Members[Thread].End = Chunks * (Thread + 1) / Threads;
  }
  annotate(__tsan_release, this);
  // The last first, so that a thread finds its followers' offers when it gets its own.
  for (unsigned Thread = Threads; --Thread != 0;)
    Members[Thread].Is.store(Offered, std::memory_order_release);
  std::atomic_thread_fence(std::memory_order_seq_cst);
  wakeFollowers(0);
  if (Started < Threads)
    grow(Threads);

  takeChunks(0);
  for (unsigned Thread = 1; Thread < Threads; ++Thread) {
    Member &Other = Members[Thread];
    std::uint32_t Seen = Other.Is.load(std::memory_order_acquire);
    if (Seen == Offered && Other.Is.compare_exchange_strong(Seen, Idle))
      continue;
    while (!pollWhile(Other.Is, Working, Spins))
      sleepWhile(Other.Is, Working, Other.IsAwaited);
  }
  annotate(__tsan_acquire, &Sharers);
  IsBusy.store(false, std::memory_order_release);
}

} // namespace parloop::runtime
