#ifndef PARLOOP_RUNTIME_EXECUTE_HOST_HOSTRUN_H
#define PARLOOP_RUNTIME_EXECUTE_HOST_HOSTRUN_H

#include "parloop/abi/HostLoop.h"
#include "runtime/support/Signals.h"
#include "runtime/support/ThreadPool.h"

#include <cfenv>
#include <condition_variable>
#include <mutex>

namespace parloop::runtime {

/// The routine of a loop that the host compiler has built, with what one launch gives it.
struct HostCall {
  std::uint64_t operator()(abi::HostStep Step, char *State, std::uint64_t Count = 0) const {
    return Routine(Slots, State, Count, static_cast<std::uint64_t>(Step));
  }

  const abi::HostLoop &Loop;
  abi::HostRoutine Routine;
  std::uint64_t *Slots;
};

/// Room for some states of a loop.
class HostStates {
public:
  HostStates(const abi::HostLoop &Loop, std::uint64_t Count);
  char *operator[](std::uint64_t Index) { return First + Index * Size; }

private:
  std::uint64_t Size;
  std::unique_ptr<char[]> Large;
  alignas(abi::StateAlignment) char Small[4 * abi::StateAlignment];
  char *First;
};

/// Runs a launch on this thread, and returns its time.
double runAlone(const HostCall &Call, std::uint64_t Iterations, std::uint64_t Chunks);

/// A launch on several threads. The body is the program's own code, so the runtime is not locked
/// meanwhile.
///
/// Each chunk starts with the caller's floating-point modes. The caller ends with the flags of all,
/// and with the last `errno` that was set.
class HostRun {
public:
  /// Throws std::bad_alloc, before anything has run.
  HostRun(const HostCall &Call, std::uint64_t Iterations, std::uint64_t Chunks);

  /// Stops between chunks for the handlers that \p Signals defers. Returns the time that the
  /// iterations would take on one thread.
  double run(ThreadPool &Pool, unsigned Threads, SignalDeferral &Signals);

  /// Whether most chunks had to wait for their turn.
  bool hasQueued() const;

  /// Whether this thread is in the body of such a loop.
  static bool isInside() { return Current != nullptr; }
  // As in abi/HostLoop.h.
  static void awaitTurn(bool IsFinal);
  static void saveBytes(void *Address, std::uint64_t Size);
  static void holdKeys(bool Holds);

private:
  enum class Stage : std::uint8_t { Pending, Running, Waiting, Done };
  struct alignas(64) Chunk {
    HostRun *Owner = nullptr;
    std::uint64_t Iterations = 0;
    std::atomic<Stage> Reached = Stage::Pending;
    pthread_t Thread = {};
    int Errno = 0, FloatFlags = 0;
    double SecondsWaited = 0;
    bool HoldsKeys = false;
    /// For each write: the old bytes, their address and their number.
    std::vector<char> Saved;
  };

  std::uint64_t numberOf(const Chunk &Own) const { return &Own - Chunks.data(); }
  void runChunk(std::uint64_t Number, bool IsCaller);
  void finish(Chunk &Own);
  void stopAfter(std::uint64_t Number);
  void await(Chunk &Own, bool IsFinal);
  void undoAfter(std::uint64_t Number);
  void merge();

  [[gnu::tls_model("initial-exec")]] static thread_local Chunk *Current;

  const HostCall Call;
  const std::uint64_t Iterations;
  const bool IsInOrder;
  HostStates States;
  std::vector<Chunk> Chunks;
  femode_t Modes = {};
  int FloatFlags = 0;
  bool Spins = false, HasRunAlone = false;
  /// The chunk that has ended the loop, or the last.
  std::atomic<std::uint64_t> Last;

  alignas(64) std::mutex Keys;

  // Only if IsInOrder.
  alignas(64) std::atomic<std::uint64_t> Taken = 0;
  /// The first chunk that is not done.
  alignas(64) std::atomic<std::uint64_t> Turn = 0;
  std::atomic<unsigned> Waiters = 0;
  std::mutex Mutex;
  std::condition_variable Progress;
  bool IsDeadlocked = false;
};

} // namespace parloop::runtime

#endif
