#ifndef PARLOOP_RUNTIME_DISPATCH_HOSTSITE_H
#define PARLOOP_RUNTIME_DISPATCH_HOSTSITE_H

#include "parloop/abi/HostLoop.h"
#include "runtime/dispatch/Reporter.h"

#include <atomic>

namespace parloop::runtime {

struct Runtime;

/// A loop that the host compiler has built, and what has been learned of its length. Nothing
/// can be guessed of such a body, so all rests on timing it. The methods need no lock.
class HostSite {
public:
  /// Requires the lock.
  HostSite(const char *Encoded, Runtime &Owner);

  /// Whether `auto` leaves a launch to the original loop, without even timing it.
  bool isTooSmall(std::uint64_t Iterations);
  /// Likewise, where the loop would take \p Bytes from a GPU. Its count is not known by then.
  bool isCheaperThanMoving(std::uint64_t Bytes);
  /// Whether a launch may take long enough for a signal to be missed.
  bool mayBeLong(std::uint64_t Iterations) const;
  unsigned threadsFor(std::uint64_t Iterations, unsigned Most) const;
  std::uint64_t chunksFor(std::uint64_t Iterations, unsigned Threads) const;
  /// \p Seconds is for one thread. With \p HasQueued, most chunks waited for their turn.
  void note(std::uint64_t Iterations, double Seconds, bool HasQueued = false);

  Reporter::Subject subject() const { return {Record, Loop.Quiet, Loop.RequireParallel}; }

  const abi::HostLoop Loop;
  /// A forked child has another.
  Runtime &Owner;
  LoopRecord &Record;
  const DeviceChoice Device;
  /// A small launch need not take the lock.
  const bool HasShortcut;

private:
  /// Negative if the loop has never been timed.
  double predict(std::uint64_t Iterations) const;

  std::atomic<double> SecondsPerIteration = -1, LastSeconds = -1;
  std::atomic<std::uint64_t> Unmoved = 0;
  /// For how many more launches every iteration is expected to wait for its turn.
  std::atomic<unsigned> Queueing = 0;
};

} // namespace parloop::runtime

#endif
