// How kernels expect to be launched, and the buffers that they share with the runtime.
//
// Main kernel. With D grid levels, level L runs on dimension D - 1 - L, as a loop that starts at
// the global id (level 0: plus the first iteration) and steps by the global size. Any grid is
// therefore correct, and a global size of 1 keeps a level in its sequential order. A group has a
// power of two of threads, at most MaxGroupSize. Results of reductions depend on the grid and on
// nothing else.
//
// Finish kernel. One group, in dimension 0. It also leaves the sum of the partials in place of the
// first, so that a launch that is cut into ranges can carry it along.
//
// Windows. An access that has one is skipped if it falls outside, and a load then gives 0. The
// kernel raises Missed, and the runtime undoes the launch.
//
// Inspector. The main kernel, except that it reports where it has missed and claims shadow words.
#ifndef PARLOOP_ABI_KERNEL_H
#define PARLOOP_ABI_KERNEL_H

#include <cstdint>

namespace parloop::abi {

inline constexpr unsigned MaxGroupSize = 256;
inline constexpr unsigned MaxGridLevels = 3, MaxNestLevels = 8;
/// The local memory that every OpenCL device of the full profile gives a group.
inline constexpr unsigned MaxGroupBytes = 32 << 10;

/// The private arrays of this many threads are interleaved in a pool, so that accesses coalesce.
inline constexpr unsigned PoolLanes = 32;

/// To be defined when building OpenCL C with correctly rounded float division and square root.
/// Without it, kernels compute those in double.
inline constexpr const char *ExactDivideMacro = "PARLOOP_EXACT_DIVIDE";

/// The status buffer is U64 words, zeroed before a launch. The low half of word 0 holds the highest
/// Stop that any thread raised; the other words are results.
enum Stop : std::uint32_t {
  Finished = 0,
  /// Inspector: an access fell outside its window. Its thread skipped the rest of the iteration if
  /// other addresses may depend on that access. Grow the windows and run it again.
  Incomplete = 1,
  TooLong = 2,   ///< An iteration that may have gone astray seems endless.
  FirstExit = 3, ///< Plus an index into Plan::Exits.
  /// A product of finite factors is infinite. In order, it might have underflowed on its way.
  ProductOverflows = 1U << 23,
  FirstConflict = 1U << 24, ///< Inspector: plus the index of an access that met a conflict.
  /// Any other kernel: an access fell outside its window, so no other Stop is to be believed.
  Missed = 1U << 30,
};

/// The spills buffer is all zeros between steps that iterate. After a flag, it has a place for each
/// element of Plan::SharedSums, where kernels add the terms that could overflow it, scaled down. A
/// later step adds those to the elements if the flag is set, and clears what it finds.
inline constexpr unsigned SpillFlagBytes = 16;

/// The size of a window that every address is in.
inline constexpr std::uint64_t UnlimitedWindow = UINT64_MAX;

/// Who owns the shadow words that the inspector claims.
enum Ownership : std::uint64_t {
  /// An iteration of the innermost grid level. What lies outside that level is Shared.
  ByPosition,
  ByIteration,   ///< An iteration of the marked loop.
  ByEqualStores, ///< Likewise, and several may store the same value.
};

/// The inspector has one of these for each access.
struct AccessState {
  /// The host addresses that it may use. For a paged access, offsets in the buffer stand for them.
  std::uint64_t Begin = 0, End = 0;
  /// The inspector widens these to cover every address that it meets outside.
  std::uint64_t SeenBegin = UINT64_MAX, SeenEnd = 0;
  /// Unless Claim is 0, it claims word `(address >> ShadowShift) + ShadowBias`, modulo 2^64, with
  /// `Claim + owner * ClaimStep`.
  std::uint64_t Claim = 0, ClaimStep = 0, ShadowShift = 0, ShadowBias = 0;
  Ownership Owners = ByIteration;
};

/// The inspector looks at an access's state only if it is outside its window, or if this bit of a
/// mask is set. Unless EveryStoreBit is set too, it may pass over an address that it has just seen.
constexpr std::uint64_t inspectionBit(std::uint32_t Access) { return 1ULL << (Access % 63); }
inline constexpr std::uint64_t EveryStoreBit = 1ULL << 63;

/// The shadow holds a U64 for each granule of memory. Its low half says who has touched the
/// granule, and its high half may hold the value that was last stored there.
enum Shadow : std::uint32_t {
  Untouched = 0,
  Shared = 1,      ///< Read by several owners, or by the host; may not be written.
  Forbidden = 2,   ///< Written by an Output; may not be touched.
  Agreed = 3,      ///< Several owners have stored the same value, and none has read it.
  FirstUpdate = 4, ///< Plus the index of the base that updates it.
  /// Plus OwnerStep for each owner, which is usually an iteration, and the ShadowUse bits.
  FirstOwner = 1024,
};
enum ShadowUse : std::uint32_t { OwnerReads = 1, OwnerWrites = 2, OwnerStep = 4 };

inline constexpr std::uint64_t MaxShadowOwners = (UINT32_MAX - FirstOwner) / OwnerStep;

/// The page table is U64 words: a mask M, one less than a power of two, and M + 1 pairs of a
/// pageKey (0 if empty) and a pageEntry. A search starts at pair `hashPage(key) & M` and goes on
/// linearly; some pair is always empty.
///
/// The page misses are a mask M and M + 1 words. The inspector stores a pageKey at word
/// `hashPage(key) & M`, perhaps over another miss, which a later run finds again.
inline constexpr unsigned PageShift = 12, WindowBits = 8;
inline constexpr std::uint64_t PageHashFactor = 0x9E3779B97F4A7C15;
constexpr std::uint64_t hashPage(std::uint64_t Key) { return (Key * PageHashFactor) >> 32; }
constexpr std::uint64_t pageKey(std::uint32_t Window, std::uint64_t Address) {
  return (Address >> PageShift << WindowBits | Window) + 1;
}
/// The page lies at \p Offset in the buffer. All of it is in the window, but for a hole.
constexpr std::uint64_t pageEntry(std::uint64_t Offset, std::uint64_t HoleBegin,
                                  std::uint64_t HoleSize) {
  return Offset >> PageShift << 32 | HoleBegin << 16 | HoleSize;
}

} // namespace parloop::abi

#endif
