// Whether any value has blown up. None has, so the library's find_if must look at all of them.
// sizes: 100003 100000007
// small: 10007
#include "../../../include/parloop/algorithms.hpp"
#include "../harness/harness.h"

struct FirstMatch {
  static constexpr double tolerance = 0;
  static constexpr float limit = 2;
  int n;
  std::vector<float> x;
  int first = 0;

  explicit FirstMatch(int n) : n(n), x(bench::uniform<float>(n, -1, 1, 1)) {}

  void run() {
    first = parloop::find_if(x, [](float value) { return value > limit; });
  }

  std::span<const int> result() const { return {&first, 1}; }
  double bytes() const { return bench::bytes(x); }
};

BENCHMARK(FirstMatch)
