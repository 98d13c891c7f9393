#ifndef PARLOOP_RUNTIME_DISPATCH_RATES_H
#define PARLOOP_RUNTIME_DISPATCH_RATES_H

#include "runtime/execute/Cost.h"

#include <array>

namespace parloop::runtime {

/// One for each `std::bit_width` of a number of ticks.
template <typename T> using BySize = std::array<T, 65>;

/// Measured seconds for each guessed tick, by the size of the launch.
class Rates {
public:
  void note(std::uint64_t Ticks, double Seconds);
  /// From the nearest size that has been measured; negative if none has.
  double predict(std::uint64_t Ticks) const;
  unsigned samples(std::uint64_t Ticks) const;
  /// Whether a launch within a factor of four or so has been measured.
  bool isKnown(std::uint64_t Ticks) const;
  /// Replaces what is known of that size.
  void set(std::uint64_t Ticks, double Seconds);
  /// Makes isKnown() false for that size, and keeps the sizes that are far from it.
  void forget(std::uint64_t Ticks);

private:
  struct Entry {
    float Rate = 0;
    unsigned Samples = 0;
  };
  BySize<Entry> Entries = {};
};

} // namespace parloop::runtime

#endif
