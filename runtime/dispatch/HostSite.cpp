#include "runtime/dispatch/HostSite.h"
#include "parloop/abi/Encoding.h"
#include "runtime/dispatch/Runtime.h"

#include <bit>
#include <cmath>

namespace parloop::runtime {

/// The least work for which sharing a launch, a thread and a chunk are worth having.
static constexpr double SharedSeconds = 10e-6, ThreadSeconds = 3e-6, ChunkSeconds = 4e-6;
static constexpr double MergeSeconds = 0.5e-6;
/// The iterations that a light body needs to fill a chunk.
static constexpr std::uint64_t LightChunk = 512;
static constexpr auto Relaxed = std::memory_order_relaxed;

static abi::HostLoop decode(const char *Encoded) {
  abi::HostLoop Loop;
  abi::Decoder{Encoded}(Loop);
  return Loop;
}

HostSite::HostSite(const char *Encoded, Runtime &Owner)
    : Loop(decode(Encoded)), Owner(Owner),
      Record(Owner.Report.Records.loopAt(Loop.File, Loop.Line)),
      Device(Owner.Chosen.deviceFor(Loop.File, Loop.Line)),
      HasShortcut(Device.isAuto() && !Owner.Chosen.watchesLaunches()) {}

double HostSite::predict(std::uint64_t Iterations) const {
  return SecondsPerIteration.load(Relaxed) * static_cast<double>(Iterations);
}

bool HostSite::isTooSmall(std::uint64_t Iterations) {
  if (Iterations > 1 && (!Loop.IsLight || Iterations >= 2 * LightChunk))
    return false;
  if (LastSeconds.load(Relaxed) < 0)
    LastSeconds.store(0, Relaxed);
  return true;
}

bool HostSite::isCheaperThanMoving(std::uint64_t Bytes) {
  constexpr double BytesPerSecond = 5e9;
  double Seconds = LastSeconds.load(Relaxed);
  if (Seconds < 0 || Seconds > static_cast<double>(Bytes) / BytesPerSecond + SharedSeconds)
    return false;
  // It may have grown, but finding that out costs a move, and so is done ever more rarely.
  std::uint64_t Count = ++Unmoved;
  return Count < 256 || !std::has_single_bit(Count);
}

bool HostSite::mayBeLong(std::uint64_t Iterations) const {
  double Seconds = predict(Iterations);
  return Seconds < 0 || Seconds > 50e-3;
}

unsigned HostSite::threadsFor(std::uint64_t Iterations, unsigned Most) const {
  // Passing the turn to another thread would take longer than an iteration.
  if (constexpr double TurnSeconds = 2e-6; Queueing.load(Relaxed) != 0 && predict(1) < TurnSeconds)
    return 1;
  double Seconds = predict(Iterations);
  if (Seconds >= 0)
    Most = Seconds < SharedSeconds ? 1 : std::min<double>(Seconds / ThreadSeconds, Most);
  return Most;
}

std::uint64_t HostSite::chunksFor(std::uint64_t Iterations, unsigned Threads) const {
  constexpr std::uint64_t Usual = 256, Most = 1 << 14, MostBytes = 2 << 20;
  std::uint64_t Wanted = 0;
  if (Loop.ReordersFloats) {
    Wanted = Loop.IsLight ? std::min(Iterations / LightChunk, Usual)
                          : std::clamp<std::uint64_t>(Iterations / 256, 64, Usual);
  } else if (Threads > 1) {
    // One that prints holds up its thread until all earlier ones have ended.
    std::uint64_t Rounds = Loop.TakesTurns ? 1024 : Loop.IsLight ? 16 : 64;
    // Chunks that are taken in order cost more, since all threads take them from one place.
    double Least = Loop.TakesTurns || Loop.IsUndoable ? 8 * ChunkSeconds : ChunkSeconds;
    // The caller prepares and merges each chunk alone, while more of them only even the load out.
    if (double Seconds = predict(Iterations); Seconds >= 0 && Queueing.load(Relaxed) == 0)
      Rounds = std::clamp<double>(
          std::min(Seconds / Least, std::sqrt(Seconds / MergeSeconds)) / Threads, 1, Rounds);
    Wanted = Rounds * Threads;
  }
  std::uint64_t Affordable =
      std::max<std::uint64_t>(MostBytes / Loop.StateBytes, Loop.ReordersFloats ? 64 : 2 * Threads);
  return std::max<std::uint64_t>(std::min({Wanted, Iterations, Most, Affordable}), 1);
}

void HostSite::note(std::uint64_t Iterations, double Seconds, bool HasQueued) {
  constexpr unsigned Remembered = 64;
  if (unsigned Left = Queueing.load(Relaxed); HasQueued || Left != 0)
    Queueing.store(HasQueued ? Remembered : Left - 1, Relaxed);
  LastSeconds.store(Seconds, Relaxed);
  // Sharing in vain costs little, so a loop that is sometimes long keeps its threads.
  SecondsPerIteration.store(
      std::max(Seconds / static_cast<double>(Iterations), SecondsPerIteration.load(Relaxed) / 4),
      Relaxed);
}

} // namespace parloop::runtime
