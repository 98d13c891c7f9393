// The functions that the stub of a marked loop calls. All leave `errno` and the floating-point
// environment as they were.
#ifndef PARLOOP_ABI_LAUNCH_H
#define PARLOOP_ABI_LAUNCH_H

#include <cstdint>

namespace parloop::abi {

enum LaunchResult : int {
  /// No byte of the program has changed, and the caller must run the original loop.
  RunOriginal = 0,
  Launched = 1,
  /// Like RunOriginal, but the loop could not run in parallel, so the marks inside it apply.
  Refused = -1,
  /// No byte has changed, and the caller should try parloop_share. See Plan::HasHostRoutine.
  LeftToHost = 2,
  /// This and all above it are like RunOriginal, and their negatives are like Refused. The stub
  /// passes any result other than 0 and 1 to parloop_original_ran afterwards.
  FirstTicket = 3,
};

/// The first slots of a search, which its stub keeps between calls. A call may run some iterations,
/// but never returns Launched. The original loop then runs up to Limit more, and if it has not
/// ended by then, the stub calls again.
struct SearchState {
  static constexpr std::uint64_t NoLimit = UINT64_MAX;

  /// The stub passes this at first, so that a short search can do without the runtime, and NoLimit
  /// from then on.
  std::uint64_t Limit = 1024;
  /// For the runtime: the iterations so far, and how often it has expected the loop to end.
  std::uint64_t Done = 0, Handovers = 0;
};

} // namespace parloop::abi

// NOLINTBEGIN(readability-identifier-naming): C symbols.
#pragma GCC visibility push(default)
extern "C" {

/// Tries to run a marked loop on a device, and returns a LaunchResult.
///
/// \p Plan is an encoded parloop::abi::Plan, with no particular alignment. \p Slots holds the
/// addresses and values that the loop captures; the launch may update the values. It throws
/// nothing, but the thread may be cancelled as it returns.
int parloop_launch(const char *Plan, std::uint64_t *Slots);

/// \p Slots holds only the values that the loop writes, as it has left them.
void parloop_original_ran(int Ticket, const std::uint64_t *Slots) noexcept;

/// In place of the launch, for a loop that the compiler has refused.
void parloop_not_launched() noexcept;
/// Likewise, the first time that a loop runs which has waited in vain for parloop's link. \p Loop
/// is an encoded HostLoop, whose Cause is why it is sequential.
void parloop_not_linked(const char *Loop) noexcept;

/// Called as a file's code is loaded. Stops the program unless \p Version is abi::Version. This
/// function is the same in all versions.
void parloop_check_version(std::uint64_t Version, const char *File) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif
