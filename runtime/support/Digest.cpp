#include "runtime/support/Digest.h"
#include "runtime/support/HostMemory.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

namespace parloop::runtime {

using Pair = std::array<std::uint64_t, 2>;

Digest digestOf(const char *Bytes, std::uint64_t Size) {
  static const auto Key = [] {
    std::array<Pair, MostDigested / sizeof(Pair)> Words;
    std::random_device Entropy;
    std::seed_seq Seed = {Entropy(), Entropy(), Entropy(), Entropy()};
    std::mt19937_64 Draw(Seed);
    std::ranges::generate(Words, [&] { return Pair{Draw(), Draw()}; });
    return Words;
  }();
  auto Term = [&](std::uint64_t Index, Pair Words) {
    return Digest{Words[0] + Key[Index][0]} * (Words[1] + Key[Index][1]);
  };
  Digest Sum = 0;
  std::uint64_t Whole = Size / sizeof(Pair);
  for (std::uint64_t Index = 0; Index < Whole; ++Index) {
    Pair Words;
    std::memcpy(&Words, Bytes + Index * sizeof Words, sizeof Words);
    Sum += Term(Index, Words);
  }
  if (Pair Last = {}; Size % sizeof Last != 0) {
    copyBytes(reinterpret_cast<char *>(&Last), Bytes + Whole * sizeof Last, Size % sizeof Last);
    Sum += Term(Whole, Last);
  }
  return Sum;
}

} // namespace parloop::runtime
