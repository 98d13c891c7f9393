// The dependence test for one pair of accesses.
#ifndef PARLOOP_RUNTIME_CHECK_OVERLAP_H
#define PARLOOP_RUNTIME_CHECK_OVERLAP_H

#include "runtime/check/Sites.h"

namespace parloop::runtime::check {

/// Some bytes, moved by the form of a shape.
struct Touch {
  const Shape &Moves;
  Range Bytes;
};

/// The pairs of iterations to consider. A level binds only if both accesses lie inside it.
struct Pairing {
  unsigned EqualLevels = 0;          ///< The counters of this many outer levels are equal.
  std::optional<unsigned> Differing; ///< The counters of this level differ.
};

/// Whether the two meet in a byte, for some such pair of points from their domains.
Answer overlap(const Touch &A, const Touch &B, Pairing Pairs, const Constraints &Known,
               Solver &Engine);

} // namespace parloop::runtime::check

#endif
