// What checked host code tells the runtime, so that data can stay on a device between launches.
//
// Each thread has its own record of what is on the device. Unless noted, these functions are only
// called while parloop_filter is set. All leave `errno` as it was.
#ifndef PARLOOP_ABI_COHERENCE_H
#define PARLOOP_ABI_COHERENCE_H

#include <cstdint>

namespace parloop::abi {

/// Why the host wants some bytes.
enum class Intent : std::uint8_t {
  Read,
  Write,     ///< It may read and write any of them.
  Overwrite, ///< It is about to write them all, without reading.
  Discard,   ///< Their object's life begins or ends.
};

/// The filter has a byte at `(address >> FilterShift) % FilterSize`. If the bit for its intent is
/// clear, an access of up to MaxFilteredSize bytes from that address needs no call.
inline constexpr unsigned FilterShift = 12;
inline constexpr std::uint64_t FilterSize = 1 << 24, MaxFilteredSize = 64;
constexpr std::uint8_t filterBit(Intent Why) { return Why == Intent::Read ? 1 : 2; }

/// A shorter `memmove` or `memset` is always the host's.
inline constexpr std::uint64_t MinDeviceCopy = 4096;

/// A place in the program, for the profile: its file, line and a cause, as three C strings in a
/// row. The cause is empty where the call itself tells it.
using Site = const char *;

/// An access in a nest of loops: Size bytes from each `Address + sum(index * Stride)`, where each
/// index runs from 0 to Last.
struct LoopAccess {
  static constexpr unsigned MaxLevels = 3;

  std::uint64_t Address, Size;
  std::uint64_t Why;  ///< An Intent.
  std::uint64_t Sure; ///< Whether it happens in every iteration.
  struct Level {
    std::int64_t Stride;
    std::uint64_t Last;
  } Levels[MaxLevels]; ///< The innermost first.
};

/// A range of addresses that needs no check until the next launch.
struct SafeRange {
  std::uint64_t Begin, End;
};

/// Working memory for the checks of host loops. It lies just after the filter, so that it does not
/// enlarge the program's stack frames.
struct Scratch {
  static constexpr unsigned MaxAccesses = 256, MaxSafeRanges = 64;

  LoopAccess Accesses[MaxAccesses];
  /// For reads, and then for the other intents. Checked code empties those that it will use before
  /// it enters a nest of loops, and any function that it calls from there may replace them.
  SafeRange Safe[2][MaxSafeRanges];
};

/// A function, and its checked clone, which may be called with data on the device.
struct Clone {
  void *Function, *Checked;
};

/// A recent answer for a function may be at `(address >> RecentCloneShift) % RecentClones`.
inline constexpr unsigned RecentCloneShift = 4, RecentClones = 512;

} // namespace parloop::abi

// NOLINTBEGIN(readability-identifier-naming): C symbols.
#pragma GCC visibility push(default)
extern "C" {

/// Null if this thread has nothing on a device.
extern __thread const std::uint8_t *parloop_filter [[gnu::tls_model("initial-exec")]];

/// As parloop_launch, but the loop may still be running, and its data stays on the device. Called
/// at any time.
int parloop_launch_checked(const char *Plan, std::uint64_t *Slots);

void parloop_host_access(const void *Address, std::uint64_t Size, std::uint64_t Intent,
                         parloop::abi::Site Where) noexcept;
/// Before a `memmove`, or with a null \p From before a `memset` to zero. Returns nonzero if the
/// device has done it instead. That makes more bytes device-only, which would invalidate checks
/// hoisted out of an enclosing host loop. So after parloop_host_loop it is refused, unless the
/// caller is sure that it is in no such loop.
int parloop_host_copy(void *To, const void *From, std::uint64_t Size,
                      std::uint64_t IsOutsideHoistedChecks, parloop::abi::Site Where) noexcept;
/// A read up to the first zero byte, or the first unreadable one.
void parloop_host_string(const char *Text, parloop::abi::Site Where) noexcept;
/// Before a host loop that cannot launch, and whose accesses are the first \p Count in the Scratch.
/// Returns nonzero if they may now happen unchecked, as they always may if all are sure.
int parloop_host_loop(std::uint64_t Count, parloop::abi::Site Where) noexcept;
/// Stores the widest safe range around \p Address in the Scratch, at \p Index for that intent.
void parloop_host_safe_range(std::uint64_t Address, std::uint64_t Intent,
                             std::uint64_t Index) noexcept;
/// Anything may happen next: writes everything back, and forgets it.
void parloop_host_barrier(parloop::abi::Site Where) noexcept;
/// Waits for the queued kernels.
void parloop_host_clock() noexcept;

/// Before `rand` and its kin. A barrier if their state may lie in the program's own memory.
void parloop_host_random(parloop::abi::Site Where) noexcept;
/// After a call that installs a signal handler. Called at any time, even from a handler.
void parloop_host_handler_installed() noexcept;

/// Before a call of \p Function, which allocates, or frees or moves \p Block. A barrier unless it
/// is the system's own.
void parloop_host_heap(void *Function, void *Block, std::uint64_t Intent,
                       parloop::abi::Site Where) noexcept;
/// Returns what to call in place of an `operator new`, which might throw or run a handler.
/// \p NoThrow is its `std::nothrow` form, or null. \p Alignment is 0 if it takes none.
void *parloop_host_new(void *Function, void *NoThrow, std::uint64_t Size, std::uint64_t Alignment,
                       parloop::abi::Site Where) noexcept;

/// Before an MPI call that reads or writes \p Count items.
void parloop_host_message(const void *Buffer, std::uint64_t Count, std::uint64_t Datatype,
                          std::uint64_t Intent, parloop::abi::Site Where) noexcept;
/// After an MPI call that has stored a new handle at \p Request, and will receive \p Count items.
void parloop_host_posted(const void *Request, const void *Buffer, std::uint64_t Count,
                         std::uint64_t Datatype, parloop::abi::Site Where) noexcept;
/// Before an MPI call that may complete any of \p Count requests. A barrier unless each handle is
/// null or was reported above.
void parloop_host_requests(const void *Requests, std::uint64_t Count,
                           parloop::abi::Site Where) noexcept;

/// Returns the clone of \p Function, or after a barrier the function itself. Called at any time.
void *parloop_host_callee(void *Function, parloop::abi::Site Where) noexcept;
/// Spares most calls of that. Entries may be null, and are read atomically.
extern const parloop::abi::Clone *parloop_recent_clones[parloop::abi::RecentClones];
/// Called when a file's code is loaded and unloaded.
void parloop_add_clones(const parloop::abi::Clone *Clones, std::uint64_t Count) noexcept;
void parloop_remove_clones(const parloop::abi::Clone *Clones, std::uint64_t Count) noexcept;
/// Likewise, for the signal handlers that use none of the data of loops, and either return or end
/// the process at once.
void parloop_add_harmless_handlers(void *const *Handlers, std::uint64_t Count) noexcept;
void parloop_remove_harmless_handlers(void *const *Handlers, std::uint64_t Count) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif
