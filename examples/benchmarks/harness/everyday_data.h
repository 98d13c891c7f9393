// The data of the everyday loops. everyday/libraries.py makes the same.
#ifndef BENCHMARKS_EVERYDAY_DATA_H
#define BENCHMARKS_EVERYDAY_DATA_H

#include "harness.h"

#include <type_traits>

namespace bench {

/// A whole number below 256, or that many 256ths.
template <class T> T initial(int array, long element) {
  T whole = T(hash(std::uint32_t(element) + (std::uint32_t(array) << 28)) >> 24);
  return std::is_integral_v<T> ? whole : whole / 256;
}

template <class T> T read() {
  T value{};
  if (!(std::cin >> value))
    fail("a request is incomplete");
  return value;
}

/// Reads a count, and that many numbers.
inline std::vector<long> read_list() {
  std::vector<long> numbers(read<std::size_t>());
  for (long &number : numbers)
    number = read<long>();
  return numbers;
}

} // namespace bench

#endif
