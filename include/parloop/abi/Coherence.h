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

/// The safe part of a page whose bit is set for the sake of its other bytes.
struct Edge {
  SafeRange Range;
  std::int64_t AccessesLeft; ///< Checked code counts it down, and at 0 calls the runtime again.
};

/// Working memory for the checks. It lies just after the filter, so that it does not
/// enlarge the program's stack frames.
struct Scratch {
  static constexpr unsigned MaxAccesses = 256, MaxSafeRanges = 256, MaxEdges = 16;

  /// All zeros, except on the way into parloop_host_loop.
  LoopAccess Accesses[MaxAccesses];
  /// For reads, and then for the other intents. Any loop may replace any of them, and the runtime
  /// empties them when they cease to hold.
  SafeRange Safe[2][MaxSafeRanges];
  /// Likewise by intent, and then by the number of the page.
  Edge Edges[2][MaxEdges];
};

/// What the runtime tells the code of one executable or shared library. It stays all zeros in a
/// process that has no runtime, where no other part of this file is used.
struct Binding {
  std::uint64_t IsAnyResident; ///< Whether any thread has something on a device.
  /// Offsets from the thread pointer: of parloop_filter, and of a pointer that is the same, but
  /// leads to an empty filter where that is null.
  std::int64_t FilterOffset, TableOffset;
};

/// Lies just before a function, and says what other code may assume of it.
struct Prefix {
  enum Trait : std::uint8_t {
    HasCheckedForm = 1, ///< That may be called with data on the device.
    Resumes = 2,        ///< What it calls may return with new data on the device.
    /// As a signal handler it uses no data of a loop, and returns or ends the process at once.
    IsHarmlessHandler = 4,
  };
  static constexpr std::uint64_t magic(std::uint64_t Version) {
    return 0xC3A5'91E7'6B2D'0000 + Version;
  }

  std::uint64_t Magic;
  std::uint32_t Traits;
  std::int32_t CheckedForm; ///< Its distance from the function.
};

/// A recent answer for an address in the code may be at `(address >> RecentShift) % RecentSize`.
inline constexpr unsigned RecentShift = 4, RecentSize = 1024;

} // namespace parloop::abi

// NOLINTBEGIN(readability-identifier-naming): C symbols.
#pragma GCC visibility push(default)
extern "C" {

/// Null if this thread has nothing on a device.
extern __thread const std::uint8_t *parloop_filter [[gnu::tls_model("initial-exec")]];

/// As parloop_launch, but the loop may still be running, and its data stays on the device. Called
/// at any time.
int parloop_launch_checked(const char *Plan, std::uint64_t *Slots);

/// This and the next are called at any time.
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
/// Before `main` returns to \p Next, or that is called as `exit`. Drops all results if no code can
/// read them any more.
void parloop_host_exit(void *Next, parloop::abi::Site Where) noexcept;
/// In place of `__cxa_atexit`, for a destructor that only reads the \p Size bytes of its object and
/// frees memory. Called at any time.
int parloop_host_destructor(void (*Destroy)(void *), void *Object, void *Library,
                            std::uint64_t Size) noexcept;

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

/// Returns the checked form of \p Function, or after a barrier the function itself. Called at any
/// time.
void *parloop_host_callee(void *Function, parloop::abi::Site Where) noexcept;
/// Before a return to \p Address. A barrier unless the function there resumes.
void parloop_host_return(void *Address, parloop::abi::Site Where) noexcept;
/// Spares most calls of those two. It holds return addresses that need no barrier, and functions
/// whose Prefix ends where they begin and has a checked form. Entries are read atomically.
extern void *parloop_recent_code[parloop::abi::RecentSize];
/// Called when an executable or a library is loaded and unloaded.
void parloop_bind(parloop::abi::Binding *Code, std::uint64_t Version) noexcept;
void parloop_unbind(parloop::abi::Binding *Code, std::uint64_t Version) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif
