// Decides which accesses an inspector tests for conflicts, and where their shadow words lie.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_SHADOW_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_SHADOW_H

#include "runtime/memory/Image.h"

namespace parloop::runtime {

/// By access: whether it belongs to a conflict that its complete extent does not rule out, or to a
/// pair of a write and an index read that may overlap. No promise covers the latter, since it
/// would mislead the inspector even within one iteration.
std::vector<bool> findSuspects(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                               const Findings &Found, const Reach &Needed);

/// Words that stand for a cell.
struct ShadowMark {
  std::uint64_t First = 0, Count = 0;
  abi::Shadow Value = abi::Shared;
};

struct ShadowLayout {
  std::uint64_t Words = 1;
  /// To be stored in this order. All other words start Untouched.
  std::vector<ShadowMark> Marks;
};

/// Fills in the shadow fields of the suspects' windows. Overlapping suspects share their words.
ShadowLayout layOutShadow(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                          const std::vector<bool> &Suspects, const Reach &Needed,
                          const Image &Memory, std::span<abi::Window> Windows);

} // namespace parloop::runtime

#endif
