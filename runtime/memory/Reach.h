// The host memory that one launch needs on the device.
#ifndef PARLOOP_RUNTIME_MEMORY_REACH_H
#define PARLOOP_RUNTIME_MEMORY_REACH_H

#include "runtime/check/Check.h"
#include "runtime/memory/MovedRows.h"

namespace parloop::runtime {

/// Where one access goes. A paged access has its window's pages instead.
struct Extent {
  ByteRange Hull; ///< Made-up addresses, for rows that move. The cover has the host's.
  /// The part of the hull that must cross the bus. All of it has been found readable, unless the
  /// access is an exact write.
  RangeSet Cover;
  /// Set if the access and its partners write every byte of the cover between them.
  bool Exact = false;
  std::vector<std::uint32_t> Partners = {};
  /// The launch check has not bounded it well enough, so it needs a window.
  bool IsOpen = false;
  /// The launch check could not rule out that another iteration uses its bytes.
  bool MayConflict = false;
};

struct Reach {
  const RangeSet &coverOf(const abi::Plan &Plan, std::size_t Access) const;

  std::vector<Extent> Extents; ///< By access.
  /// By window: the bytes of a paged one. Empty unless the loop has any.
  std::vector<RangeSet> Pages;
  /// The pages that the original loop is sure to touch, so that they stay mapped.
  RangeSet Certain;
  IndependentLevels Independent = {}; ///< As in Findings.
  /// Why some extent is open; empty if none is.
  std::string Doubt;
  const RowPlaces *Rows = nullptr; ///< Of a flat form.
};

/// Takes from the footprints what is safe and worthwhile to copy. What is \p Present on the device
/// needs no proof that it is readable.
Reach findReach(const abi::Plan &Plan, const Findings &Found, std::uint64_t Iterations,
                const RangeSet &Present, const RowPlaces *Rows = nullptr);

/// A bit for each abi::AliasClass that a write may change, or that a read depends on.
using Classes = std::uint8_t;
inline constexpr Classes AllClasses = UINT8_MAX;
Classes classesOf(const abi::Plan &Plan, std::size_t Access);

/// What must cross the bus for the main kernel.
struct Traffic {
  Traffic() = default;
  Traffic(const abi::Plan &Plan, const Reach &Needed);

  Traffic within(const RangeSet &Part) const;
  bool writesTo(const RangeSet &Ranges) const {
    return Exact.overlaps(Ranges) || Inexact.overlaps(Ranges);
  }

  RangeSet Inputs;
  /// What it writes: every byte, or who knows which whole elements of Granule bytes.
  RangeSet Exact, Inexact;
  unsigned Granule = 8;
  Classes Written = AllClasses;
  RangeSet Certain; ///< As in Reach.
};

/// By base: the hull of all its accesses, given an Extent or a Footprint for each.
std::vector<ByteRange> hullsOfBases(const abi::Plan &Plan, const auto &ByAccess) {
  std::vector<ByteRange> Hulls(Plan.Bases.size());
  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    ByteRange &Hull = Hulls[Plan.Accesses[I].Base];
    Hull = Hull.hull(ByAccess[I].Hull);
  }
  return Hulls;
}
/// Unlike a RangeSet, this leaves apart the ranges that merely touch.
std::vector<ByteRange> mergeOverlapping(std::vector<ByteRange> Ranges);
/// How much of the host's alignment a copy must keep.
std::uint64_t alignmentOf(const abi::Plan &Plan);

inline bool isPaged(const abi::Plan &Plan, const abi::Access &A) {
  return Plan.Bases[A.Base].Paged;
}
inline bool hasPagedBase(const abi::Plan &Plan) {
  return std::ranges::any_of(Plan.Bases, &abi::Base::Paged);
}

} // namespace parloop::runtime

#endif
