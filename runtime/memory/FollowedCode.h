// The executables and shared libraries that hold code compiled by parloop. Nothing here needs a
// constructor or a destructor, so it can be used at any time.
#ifndef PARLOOP_RUNTIME_MEMORY_FOLLOWEDCODE_H
#define PARLOOP_RUNTIME_MEMORY_FOLLOWEDCODE_H

#include "parloop/abi/Coherence.h"

namespace parloop::runtime {

/// Follows the code of the file in which \p Code lies, unless memory runs out.
void follow(abi::Binding &Code) noexcept;
void unfollow(abi::Binding &Code);

/// Keeps Binding::IsAnyResident true. To be called when a thread comes to have something on a
/// device, or ceases to.
void countResidentThread(bool IsResident);
/// For a forked child, which has nothing on a device.
void forgetResidentThreads();

/// The prefix of \p Function if it has \p Wanted, or else null. It takes no lock.
const abi::Prefix *prefixWith(abi::Prefix::Trait Wanted, const void *Function);
bool isInFollowedFile(const void *Address);

} // namespace parloop::runtime

#endif
