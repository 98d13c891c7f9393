#ifndef PARLOOP_RUNTIME_SUPPORT_DIGEST_H
#define PARLOOP_RUNTIME_SUPPORT_DIGEST_H

#include <cstdint>

namespace parloop::runtime {

using Digest = unsigned __int128;
inline constexpr std::uint64_t MostDigested = 32 << 10;

/// The NH hash of UMAC, under a key that is random for each process. Whatever two different texts
/// of one length are, the chance that their digests agree is at most 2^-64.
Digest digestOf(const char *Bytes, std::uint64_t Size);

} // namespace parloop::runtime

#endif
