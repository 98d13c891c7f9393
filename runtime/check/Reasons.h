// Why a launch runs sequentially, in the user's terms. Each is a clause about the loop.
#ifndef PARLOOP_RUNTIME_CHECK_REASONS_H
#define PARLOOP_RUNTIME_CHECK_REASONS_H

#include "runtime/check/Check.h"

namespace parloop::runtime {

std::string explainConflict(const abi::Plan &Plan, const Conflict &Found);
std::string explainOverlappingCells(const abi::Plan &Plan, std::array<abi::NodeId, 2> Loads);
std::string explainUnbounded(const abi::Access &A);
std::string explainUnreadable(const abi::Access &A);
std::string explainTooWide(const abi::Access &A, std::uint64_t Bytes);
/// For any abi::Stop but Finished.
std::string explainStop(const abi::Plan &Plan, std::uint32_t Stop);
/// Throws Overflow if \p Stop is the exit of a capacity.
void throwIfOverflow(const abi::Plan &Plan, std::uint32_t Stop);
/// Likewise, and otherwise throws Refusal.
[[noreturn]] void throwStop(const abi::Plan &Plan, std::uint32_t Stop);

} // namespace parloop::runtime

#endif
