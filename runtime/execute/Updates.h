// How the host combines the results of updates with the program's data.
#ifndef PARLOOP_RUNTIME_EXECUTE_UPDATES_H
#define PARLOOP_RUNTIME_EXECUTE_UPDATES_H

#include "parloop/abi/Plan.h"

#include <atomic>
#include <cmath>
#include <limits>

namespace parloop::runtime {

/// Calls \p Visit with a zero of the type.
void withType(abi::Type ElementType, auto Visit) {
  switch (ElementType) {
  case abi::Type::Bool:
  case abi::Type::U8:
    return Visit(std::uint8_t{});
  case abi::Type::I8:
    return Visit(std::int8_t{});
  case abi::Type::I16:
    return Visit(std::int16_t{});
  case abi::Type::U16:
    return Visit(std::uint16_t{});
  case abi::Type::I32:
    return Visit(std::int32_t{});
  case abi::Type::U32:
    return Visit(std::uint32_t{});
  case abi::Type::I64:
    return Visit(std::int64_t{});
  case abi::Type::U64:
    return Visit(std::uint64_t{});
  case abi::Type::F32:
    return Visit(float{});
  case abi::Type::F64:
    return Visit(double{});
  }
}

template <typename T> T identityOf(abi::UpdateKind Kind) {
  using Limits = std::numeric_limits<T>;
  constexpr bool IsFloat = std::is_floating_point_v<T>;
  using enum abi::UpdateKind;
  switch (Kind) {
  case Add:
    return static_cast<T>(-0.0);
  case Mul:
    return 1;
  case And:
    return static_cast<T>(-1);
  case Or:
  case Xor:
    return 0;
  case Min:
    return IsFloat ? Limits::quiet_NaN() : Limits::max();
  case Max:
    return IsFloat ? Limits::quiet_NaN() : Limits::min();
  case Lower:
    return IsFloat ? Limits::infinity() : Limits::max();
  case Higher:
    return IsFloat ? static_cast<T>(-Limits::infinity()) : Limits::min();
  }
  __builtin_unreachable();
}

template <typename T> T combine(abi::UpdateKind Kind, T Old, T X) {
  constexpr bool IsFloat = std::is_floating_point_v<T>;
  // Integers wrap.
  using Wide = std::conditional_t<IsFloat, T, std::uint64_t>;
  auto Bits = [](T Value) { return static_cast<std::uint64_t>(+Value); };
  using enum abi::UpdateKind;
  switch (Kind) {
  case Add:
    return static_cast<T>(static_cast<Wide>(+Old) + static_cast<Wide>(+X));
  case Mul:
    return static_cast<T>(static_cast<Wide>(+Old) * static_cast<Wide>(+X));
  case And:
    return static_cast<T>(Bits(Old) & Bits(X));
  case Or:
    return static_cast<T>(Bits(Old) | Bits(X));
  case Xor:
    return static_cast<T>(Bits(Old) ^ Bits(X));
  case Min:
    return IsFloat ? static_cast<T>(std::fmin(Old, X)) : std::min(Old, X);
  case Max:
    return IsFloat ? static_cast<T>(std::fmax(Old, X)) : std::max(Old, X);
  case Lower:
    return std::min(Old, X);
  case Higher:
    return std::max(Old, X);
  }
  __builtin_unreachable();
}

/// Replaces \p Element by what \p Change makes of it, while other threads may be changing it too.
template <typename T> void changeAtomically(T &Element, auto Change) {
  std::atomic_ref<T> Shared(Element);
  for (T Old = Shared.load(std::memory_order_relaxed);
       !Shared.compare_exchange_weak(Old, Change(Old));) {
  }
}

} // namespace parloop::runtime

#endif
