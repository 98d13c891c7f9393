#ifndef PARLOOP_RUNTIME_EXECUTE_LIBRARY_TASK_H
#define PARLOOP_RUNTIME_EXECUTE_LIBRARY_TASK_H

#include "parloop/abi/Library.h"
#include "runtime/support/HostMemory.h"

namespace parloop::runtime::library {

/// Turns the bits of a number into a key that sorts as an unsigned integer: flips some, by its
/// sign, and subtracts Shift, which takes the negative NaNs from the start round to the end.
struct KeyOrder {
  std::uint64_t Flip = 0, FlipNegative = 0, Shift = 0;
};

/// One call of the library.
struct Task : abi::LibraryCall {
  bool isSum() const { return Does == Operation::InclusiveSum || Does == Operation::ExclusiveSum; }
  bool addsFloats() const { return isSum() && Kind == Number::Float; }

  ByteRange input() const { return bytesAt(Input, Count * InputSize); }
  ByteRange mask() const { return bytesAt(Mask, Mask ? (Count + 7) / 8 : 0); }
  ByteRange output() const { return bytesAt(Output, (Mask ? Kept : Count) * OutputSize); }
  RangeSet inputs() const { return RangeSet(input()) | RangeSet(mask()); }

  /// Of the input; 0 if it has none.
  std::uint64_t signBit() const {
    return Kind == Number::Unsigned ? 0 : std::uint64_t{1} << (8 * InputSize - 1);
  }

  KeyOrder order() const {
    if (Kind != Number::Float)
      return {signBit(), signBit(), 0};
    return {signBit(), UINT64_MAX, (std::uint64_t{1} << (InputSize == 4 ? 23 : 52)) - 1};
  }

  /// The widest word of which its elements are made, as they are aligned.
  unsigned wordSize() const {
    std::uint64_t All = InputSize | addressOf(Input) | addressOf(Output) | 8;
    return All & -All;
  }

private:
  static ByteRange bytesAt(const void *First, std::uint64_t Size) {
    return {addressOf(First), addressOf(First) + Size};
  }
};

} // namespace parloop::runtime::library

#endif
