// How a loop claims the words of abi::Shadow, on any device.
#ifndef PARLOOP_ABI_SHADOW_H
#define PARLOOP_ABI_SHADOW_H

#include "parloop/abi/Kernel.h"
#include "parloop/abi/Plan.h"

namespace parloop::abi {

/// What an access claims a word with: `First + PerOwner * owner`.
struct ClaimRule {
  std::uint32_t First, PerOwner;
};

/// With \p AllowsEqualStores, granules have at most 4 bytes, and the claim of a write has in its
/// high half what it stores in the granule. Otherwise a write counts as a read too, so that no
/// other can agree with it.
constexpr ClaimRule claimRuleOf(AccessKind Kind, std::uint32_t Family, bool AllowsEqualStores) {
  if (Kind == AccessKind::Update)
    return {FirstUpdate + Family, 0};
  std::uint32_t Use = Kind == AccessKind::Read ? OwnerReads : OwnerWrites;
  return {FirstOwner + (AllowsEqualStores ? Use : Use | OwnerReads), OwnerStep};
}

/// What a shadow word becomes when it is claimed, or 0 for a conflict. A read that has no one owner
/// claims it with Shared.
constexpr std::uint64_t nextShadow(std::uint64_t Old, std::uint64_t Claim) {
#include "parloop/abi/NextShadow.inc"
}

} // namespace parloop::abi

#endif
