#ifndef PARLOOP_RUNTIME_EXECUTE_ASSUMPTIONS_H
#define PARLOOP_RUNTIME_EXECUTE_ASSUMPTIONS_H

#include "runtime/check/Check.h"

#include <functional>

namespace parloop::runtime {

/// Whether two accesses, given by their indices, are sure to share no byte.
using AreApart = std::function<bool(std::size_t, std::size_t)>;

/// What a launch has established about its accesses, by whatever means.
struct Separation {
  IndependentLevels Levels = {};
  AreApart Apart;
};

/// Tests all but what concerns only one kind of device: instructions, private updates and windows.
bool assumptionsHold(const abi::Plan &Plan, const abi::Assumptions &Assumes,
                     std::span<const std::uint64_t> Values, const Findings &Found,
                     const Separation &Known);

/// Whether both are updates that may be combined in any order. Their bases count as disjoint, so
/// they must be atomic or go to copies.
bool commute(const abi::Access &A, const abi::Access &B);

} // namespace parloop::runtime

#endif
