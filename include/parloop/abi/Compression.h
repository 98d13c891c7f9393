// The images of a plan are embedded compressed, and expanded only when a driver wants them.
//
// The method is LZ77, so that programs need no further library. After a zero byte, which starts no
// image, come pairs of a run of new bytes and a repeat of earlier ones:
//
//   count, bytes, length, distance back
//
// Numbers are in LEB128. The last pair ends after its bytes.
#ifndef PARLOOP_ABI_COMPRESSION_H
#define PARLOOP_ABI_COMPRESSION_H

#include <string>
#include <string_view>

namespace parloop::abi {

/// An image that is not compressed is returned as it is.
inline std::string expand(std::string_view Packed) {
  if (!Packed.starts_with('\0'))
    return std::string(Packed);
  std::size_t At = 1;
  auto Number = [&] {
    std::size_t Value = 0;
    for (unsigned Shift = 0;; Shift += 7) {
      auto Byte = static_cast<unsigned char>(Packed[At++]);
      Value |= std::size_t{Byte & 0x7FU} << Shift;
      if (Byte < 0x80)
        return Value;
    }
  };
  for (std::string Text;;) {
    std::size_t Count = Number();
    Text += Packed.substr(At, Count);
    At += Count;
    if (At == Packed.size())
      return Text;
    // A repeat may overlap itself.
    for (std::size_t Length = Number(), Distance = Number(); Length != 0; --Length)
      Text += Text[Text.size() - Distance];
  }
}

} // namespace parloop::abi

#endif
