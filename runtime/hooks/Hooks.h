#ifndef PARLOOP_RUNTIME_HOOKS_HOOKS_H
#define PARLOOP_RUNTIME_HOOKS_HOOKS_H

#include "runtime/Process.h"

namespace parloop::runtime {

/// Cut short at the end of the address space.
inline ByteRange rangeOf(const void *Address, std::uint64_t Size) {
  std::uint64_t Begin = addressOf(Address);
  return {Begin, Begin + std::min(Size, UINT64_MAX - Begin)};
}

/// Makes \p Range ready for the host. Returns false if it already was.
bool prepareForHost(ByteRange Range, Intent Why, abi::Site Where);

} // namespace parloop::runtime

#endif
