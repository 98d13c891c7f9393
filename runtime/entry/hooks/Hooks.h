#ifndef PARLOOP_RUNTIME_ENTRY_HOOKS_HOOKS_H
#define PARLOOP_RUNTIME_ENTRY_HOOKS_HOOKS_H

#include "runtime/entry/Process.h"

namespace parloop::runtime {

/// Cut short at the end of the address space.
inline ByteRange rangeOf(const void *Address, std::uint64_t Size) {
  std::uint64_t Begin = addressOf(Address);
  return {Begin, Begin + std::min(Size, UINT64_MAX - Begin)};
}

inline Residency *residentData() { return parloop_filter ? IdleData : nullptr; }

Cause causeOf(abi::Site Where, std::string_view Otherwise);
void claimForHost(ByteRange Range, Intent Why, abi::Site Where);
/// While the profile watches an empty device, notes what the host would have taken from it.
void noteIfHidden(ByteRange Range, Intent Why, abi::Site Where);
/// For the profile, \p Detail says what makes a known call a barrier.
void barrier(abi::Site Where, std::string_view Detail = {});

/// Makes \p Range ready for the host. Returns false if it already was.
inline bool prepareForHost(ByteRange Range, Intent Why, abi::Site Where) {
  Residency *Data = residentData();
  if (Data && Data->Hidden.isWatching())
    noteIfHidden(Range, Why, Where);
  if (!Data || !Data->concerns(Range, Why))
    return false;
  claimForHost(Range, Why, Where);
  return true;
}

} // namespace parloop::runtime

#endif
