#include "compiler/gpu/images/Compress.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/raw_ostream.h"

#include <vector>

using namespace llvm;

namespace parloop::gpu {

/// A shorter repeat takes more room than its bytes.
static constexpr size_t MinLength = 6;
static constexpr unsigned HashBits = 14, MaxTries = 16;

static size_t hashAt(StringRef Image, size_t At) {
  uint64_t Bytes = support::endian::read64le(Image.data() + At) << (64 - 8 * MinLength);
  return Bytes * 0x9E3779B97F4A7C15 >> (64 - HashBits);
}

std::string compress(StringRef Image) {
  std::string Packed(1, '\0');
  raw_string_ostream Out(Packed);
  // Chains of the positions that have the same hash. Position 0 ends them.
  std::vector<uint32_t> Latest(1 << HashBits), Earlier(Image.size());
  size_t Done = 0;
  auto PutNewBytes = [&](size_t End) {
    encodeULEB128(End - Done, Out);
    Out << Image.slice(Done, End);
  };
  for (size_t At = 0; At + sizeof(uint64_t) <= Image.size(); ++At) {
    size_t From = Earlier[At] = std::exchange(Latest[hashAt(Image, At)], At);
    size_t Longest = 0, Distance = 0;
    StringRef Rest = Image.drop_front(At);
    for (unsigned Try = 0; At >= Done && From != 0 && Try < MaxTries; ++Try, From = Earlier[From]) {
      size_t Length =
          std::mismatch(Rest.begin(), Rest.end(), Image.begin() + From).first - Rest.begin();
      if (Length > Longest) {
        Longest = Length;
        Distance = At - From;
      }
    }
    if (Longest < MinLength)
      continue;
    PutNewBytes(At);
    encodeULEB128(Longest, Out);
    encodeULEB128(Distance, Out);
    Done = At + Longest;
  }
  PutNewBytes(Image.size());
  return Packed;
}

} // namespace parloop::gpu
