// What parloop/algorithms.hpp calls for the operations that a marked loop cannot do well.
#ifndef PARLOOP_ABI_LIBRARY_H
#define PARLOOP_ABI_LIBRARY_H

#include <cstdint>

namespace parloop::abi {

/// Output either is Input or lies apart from it.
struct LibraryCall {
  enum class Operation : std::uint8_t {
    /// Of numbers of one type, or from integers to wider ones, which wrap.
    InclusiveSum,
    ExclusiveSum,
    Compact, ///< Copies the Kept elements that have a bit in Mask, from the lowest bit up.
    Sort,    ///< In place: -0 before 0, and NaNs last.
  } Does = Operation::Sort;
  /// That of the input.
  enum class Number : std::uint8_t { Unsigned, Signed, Float } Kind = Number::Unsigned;
  std::uint32_t InputSize = 0, OutputSize = 0; ///< Of an element.
  const void *Input = nullptr;
  void *Output = nullptr;
  std::uint64_t Count = 0;
  std::uint64_t Initial = 0; ///< The bits of the value that a sum starts from.
  const std::uint8_t *Mask = nullptr;
  std::uint64_t Kept = 0;
  /// They stand for the operation in the log, the profile and PARLOOP_DEVICE.
  const char *File = "";
  std::uint32_t Line = 0;
};

} // namespace parloop::abi

// NOLINTBEGIN(readability-identifier-naming): C symbols.
#pragma GCC visibility push(default)
extern "C" {

/// Returns 0 if nothing has changed, and the caller is to do it sequentially.
int parloop_run_library(const parloop::abi::LibraryCall *Call) noexcept;
/// As parloop_launch_checked is to parloop_launch.
int parloop_run_library_checked(const parloop::abi::LibraryCall *Call) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif
