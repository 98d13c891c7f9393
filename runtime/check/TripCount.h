#ifndef PARLOOP_RUNTIME_CHECK_TRIPCOUNT_H
#define PARLOOP_RUNTIME_CHECK_TRIPCOUNT_H

#include "runtime/check/Range.h"

#include <optional>

namespace parloop::runtime::check {

/// The value of abi::Op::TripCount, or nothing where that refuses the launch.
std::optional<std::uint64_t> tripCount(Int Start, abi::Type CounterType, abi::Relation Test,
                                       Int Bound, abi::Type BoundType, Int Step);

} // namespace parloop::runtime::check

#endif
