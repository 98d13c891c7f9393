// How an inspection claims the words of abi::Shadow, on any device.
#ifndef PARLOOP_ABI_SHADOW_H
#define PARLOOP_ABI_SHADOW_H

#include "parloop/abi/Kernel.h"
#include "parloop/abi/Plan.h"

namespace parloop::abi {

/// What an access claims a word with: `First + PerIteration * iteration`.
struct ClaimRule {
  std::uint32_t First, PerIteration;
};

constexpr ClaimRule claimRuleOf(AccessKind Kind, std::uint32_t Base) {
  if (Kind == AccessKind::Update)
    return {FirstUpdate + Base, 0};
  return {FirstOwner + (Kind == AccessKind::Write ? 1U : 0U), 2};
}

/// What a shadow word becomes when it is claimed, or 0 for a conflict.
constexpr std::uint32_t nextShadow(std::uint32_t Old, std::uint32_t Claim) {
#include "parloop/abi/NextShadow.inc"
}

} // namespace parloop::abi

#endif
