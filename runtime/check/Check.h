// What one launch of a plan would touch, and whether its iterations are independent.
#ifndef PARLOOP_RUNTIME_CHECK_CHECK_H
#define PARLOOP_RUNTIME_CHECK_CHECK_H

#include "parloop/abi/Kernel.h"
#include "parloop/abi/Plan.h"
#include "runtime/support/ByteRange.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>

namespace parloop::runtime {

/// Reads up to 8 bytes of program memory for a cell; returns 0 if a speculative one is unreadable.
class CellReader {
public:
  virtual ~CellReader() = default;
  virtual std::uint64_t read(std::uint64_t Address, unsigned Size, bool Speculative) = 0;
  /// Of the string at \p Address, which the original loop is sure to read.
  virtual std::uint64_t length(std::uint64_t Address, unsigned CharacterSize);
};

/// What the node \p Load has read.
ByteRange bytesOfCell(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                      abi::NodeId Load);

/// Fills \p Values with the bits of each setup node, zero-extended from its type. Returns false if
/// a TripCount is refused while the marked loop is not empty.
bool evaluateSetup(const abi::Plan &Plan, std::uint64_t *Slots, CellReader &Reader,
                   std::span<const std::uint64_t> Learned, std::vector<std::uint64_t> &Values);

struct Dimension {
  std::uint64_t Stride = 0, Count = 0;

  bool operator==(const Dimension &) const = default;
};

/// Where an access is at each point of the grid: within the Size bytes from
/// `Origin + sum(iteration * Stride)`, modulo 2^64. Nothing is known if Size is 0.
struct Lattice {
  std::array<std::int64_t, abi::MaxGridLevels> Strides = {};
  std::uint64_t Origin = 0, Size = 0;
  /// It touches all those bytes, at the points where an Exact footprint says that it happens.
  bool IsFull = false;
};

/// The bytes of one access over the whole loop.
struct Footprint {
  /// False if nothing useful is known, so that only an inspector can tell.
  bool Bounded = false;
  /// Covers every byte that may be touched, in any iteration, whether or not an exit comes first.
  /// Empty if the access is never reached.
  ByteRange Hull;
  /// Unless the loop takes an exit, it touches exactly the Run bytes from each address
  /// `Hull.Begin + sum(index * Stride)`. Dimensions ascend by stride and are merged where possible:
  /// a contiguous access has none. Runs may overlap.
  bool Exact = false;
  std::uint64_t Run = 0;
  std::vector<Dimension> Dimensions;
  /// How far the address moves with each grid level, in bytes; a guess where it is not linear.
  std::array<std::int64_t, abi::MaxGridLevels> GridStrides = {};
  /// Counts iterations from the first that the footprint covers.
  Lattice Points = {};
  /// Of a write under a branch whose other paths all write the same address: the exact footprint of
  /// them together, which lists them as its Members.
  std::shared_ptr<const Footprint> Twins = {};
  std::vector<std::uint32_t> Members = {};
};

/// Two accesses that may touch a byte in different iterations of the marked loop, at least one of
/// them writing it; or, with IsCell, an access (First) and a Load node (Second) that may overlap.
struct Conflict {
  std::uint32_t First = 0, Second = 0;
  bool IsCell = false;
  /// Both footprints are fully understood, so an inspector or a promise would not help.
  bool Proved = false;
};

/// Whether each inner grid level may be spread over threads, given that level 0 may: with the outer
/// counters equal, no two of its iterations conflict, nor any with a read outside it.
using IndependentLevels = std::array<bool, abi::MaxGridLevels>;

struct Findings {
  /// \p AreApart says of two accesses whether they are sure to share no byte at all.
  IndependentLevels independentLevels(auto AreApart) const {
    auto Holds = [&](std::array<std::uint32_t, 2> Pair) { return AreApart(Pair[0], Pair[1]); };
    return std::ranges::all_of(InnerDoubts, Holds) ? IndependentIfApart : Independent;
  }

  std::vector<Footprint> Footprints; ///< By access.
  /// Every pair that could not be ruled out, though the list may end at the first proved one.
  /// Under a promise, only cells, updates and proved conflicts are listed.
  std::vector<Conflict> Conflicts;
  /// Load nodes of two cells that overlap where an Output writes one of them.
  std::vector<std::array<abi::NodeId, 2>> OverlappingCells;
  IndependentLevels Independent = {};
  /// What holds if each of InnerDoubts, a pair of accesses of which one is indirect, is apart.
  /// An indirect write is paired with itself too.
  IndependentLevels IndependentIfApart = {};
  std::vector<std::array<std::uint32_t, 2>> InnerDoubts;
  /// A bit for each of Plan::Nests that claimsHold has tested, and for each that holds.
  mutable std::uint64_t TestedNests = 0, IndependentNests = 0;
  /// Whether the loop may take any exit, and whether a plain one.
  bool MayExit = false, MayExitPlainly = false;
  /// The index of an exit that is sure to be taken, unless another comes first.
  std::optional<std::uint32_t> SureExit;
};

/// Interprets the trace. It may report a conflict that cannot happen or a hull that is too wide,
/// never the reverse. The answer depends only on the values of traceInputs().
Findings checkLaunch(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                     bool TrustsPromise = true);

/// Whether the claims with a bit in \p Nests hold in the launch of \p Found. Small launches need
/// none, so each is tested when it is first wanted.
bool claimsHold(const abi::Plan &Plan, std::span<const std::uint64_t> Values, const Findings &Found,
                std::uint64_t Nests);

/// Of the marked loop.
struct Iterations {
  std::uint64_t First = 0, End = 0;

  std::uint64_t size() const { return End - First; }
};

/// Only the footprints, of just those iterations.
std::vector<Footprint> footprintsOf(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                                    Iterations Part);

/// The setup nodes that checkLaunch reads, as a key for remembering its answers.
std::vector<abi::NodeId> traceInputs(const abi::Plan &Plan);

} // namespace parloop::runtime

#endif
