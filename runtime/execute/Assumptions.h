#ifndef PARLOOP_RUNTIME_EXECUTE_ASSUMPTIONS_H
#define PARLOOP_RUNTIME_EXECUTE_ASSUMPTIONS_H

#include "runtime/check/Check.h"

#include <functional>

namespace parloop::runtime {

/// The bytes that an access may touch, given its number.
using HullOf = std::function<ByteRange(std::size_t Access)>;

/// Whether a launch meets what a strategy assumes of its loop. What it assumes of the device is for
/// the executor to see to.
bool assumptionsHold(const abi::Plan &Plan, const abi::Assumptions &Assumes,
                     std::span<const std::uint64_t> Values, const Findings &Found,
                     const HullOf &Hull);

} // namespace parloop::runtime

#endif
