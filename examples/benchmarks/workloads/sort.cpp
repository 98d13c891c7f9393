// A sorted copy of some floats, by the library's sort.
// sizes: 100003 100000007
// small: 10007
// most for one core: 1000000
#include "../../../include/parloop/algorithms.hpp"
#include "../harness/harness.h"

struct Sort {
  static constexpr double tolerance = 0;
  int n;
  std::vector<float> x, sorted;

  explicit Sort(int n) : n(n), x(bench::uniform<float>(n, -1, 1, 1)), sorted(n) {}

  void run() {
    parloop::transform(x, sorted, [](float value) { return value; });
    parloop::sort(sorted);
  }

  std::span<const float> result() const { return sorted; }
};

BENCHMARK(Sort)
