// The host memory that one launch needs on the device.
#ifndef PARLOOP_RUNTIME_MEMORY_REACH_H
#define PARLOOP_RUNTIME_MEMORY_REACH_H

#include "runtime/check/Check.h"
#include "runtime/memory/RangeSet.h"

namespace parloop::runtime {

/// Where one access goes. It is empty for a paged access.
struct Extent {
  ByteRange Hull;
  /// The part of the hull that must cross the bus. All of it has been found readable, unless the
  /// access is an exact write.
  RangeSet Cover;
  /// Set if the access writes every byte of the cover.
  bool Exact = false;
};

struct Reach {
  std::vector<Extent> Extents; ///< By access.
  /// The whole pages that paged accesses touch.
  RangeSet Pages;
  /// The pages that the original loop is sure to touch, so that they stay mapped.
  RangeSet Certain;
  /// Why some extent is still empty until an inspector fills it in; empty if none is.
  std::string Doubt;
};

/// Takes from the footprints what is safe and worthwhile to copy. What is \p Present on the device
/// needs no proof that it is readable.
Reach surveyFootprints(const abi::Plan &Plan, const Findings &Found, std::uint64_t Iterations,
                       const RangeSet &Present);

inline bool isPaged(const abi::Plan &Plan, const abi::Access &A) {
  return Plan.Bases[A.Base].Paged;
}
inline bool hasPagedBase(const abi::Plan &Plan) {
  return std::ranges::any_of(Plan.Bases, &abi::Base::Paged);
}

} // namespace parloop::runtime

#endif
