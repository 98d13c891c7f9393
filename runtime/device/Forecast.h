// What is known of a loop's kernel before it runs. It lets a driver hold the kernel back, and run
// it together with those that follow.
#ifndef PARLOOP_RUNTIME_DEVICE_FORECAST_H
#define PARLOOP_RUNTIME_DEVICE_FORECAST_H

#include "runtime/support/ByteRange.h"

#include <memory>
#include <vector>

namespace parloop::runtime {

/// The bytes that some accesses of a kernel touch. An address is a buffer's handle plus an offset.
struct Stripe {
  ByteRange Hull;
  /// Iteration I of the marked loop stays within the Width bytes from `First + I * Stride`.
  std::uint64_t First = 0, Width = 0;
  std::int64_t Stride = 0;
  bool Writes = false;
};

/// A kernel that does about as well if each group, with all its threads along dimension 0, runs a
/// short range of the marked loop as a grid of its own. It has no effect outside its stripes.
struct Sweep {
  std::vector<Stripe> Stripes;
  /// The iterations from 0 to Count, and how many of them a group should take.
  std::uint64_t Count = 0, PerGroup = 0;
  /// The arguments that give the range.
  unsigned FirstArgument = 0, EndArgument = 0;
};

struct Forecast {
  /// It is over in about the time that a driver takes to start it.
  bool isBrief() const { return Seconds < 8e-6; }

  double Seconds = 0; ///< A guess.
  std::shared_ptr<const Sweep> Fusible = {};
};

} // namespace parloop::runtime

#endif
