// A plan as the bytes that are embedded in an object file. Its flat form, if any, follows it.
#ifndef PARLOOP_ABI_ENCODING_H
#define PARLOOP_ABI_ENCODING_H

#include "parloop/abi/Rows.h"

#include <cstring>
#include <optional>
#include <type_traits>

namespace parloop::abi {

/// Starts every encoded plan. Version stays first in all versions.
struct Header {
  std::uint32_t Version = abi::Version;
  std::uint32_t Size = 0; ///< Of the bytes that follow.
  /// A hash of those bytes. It identifies the loop, since an address can be reused after dlclose.
  std::uint64_t Id[2] = {};
};

class Encoder {
public:
  void operator()(auto &...Fields) { (put(Fields), ...); }
  const std::string &bytes() const { return Bytes; }

private:
  template <typename T> void put(T &Field) {
    if constexpr (std::is_scalar_v<T>) {
      Bytes.append(reinterpret_cast<const char *>(&Field), sizeof Field);
    } else if constexpr (requires { Field.size(); }) {
      auto Count = static_cast<std::uint32_t>(Field.size());
      put(Count);
      for (auto &Element : Field)
        put(Element);
    } else {
      Field.fields(*this);
    }
  }

  std::string Bytes;
};

class Decoder {
public:
  explicit Decoder(const char *Bytes) : Next(Bytes) {}
  void operator()(auto &...Fields) { (get(Fields), ...); }
  const char *position() const { return Next; }

private:
  template <typename T> void get(T &Field) {
    if constexpr (std::is_scalar_v<T>) {
      std::memcpy(&Field, Next, sizeof Field);
      Next += sizeof Field;
    } else if constexpr (requires { Field.size(); }) {
      std::uint32_t Count = 0;
      get(Count);
      Field.resize(Count);
      for (auto &Element : Field)
        get(Element);
    } else {
      Field.fields(*this);
    }
  }

  const char *Next;
};

inline Header readHeader(const char *Encoded) {
  Header H;
  std::memcpy(&H, Encoded, sizeof H);
  return H;
}

/// Requires that the header has this Version.
inline Plan decode(const char *Encoded, std::optional<FlatForm> *Flat = nullptr) {
  Plan P;
  Decoder Decode(Encoded + sizeof(Header));
  Decode(P);
  if (Flat && Decode.position() != Encoded + sizeof(Header) + readHeader(Encoded).Size)
    Decode(Flat->emplace());
  return P;
}

} // namespace parloop::abi

#endif
