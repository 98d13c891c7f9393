// Keeps the positive half of some floats, by the library's copy_if.
// sizes: 100003 100000007
// small: 10007
#include "../../../include/parloop/algorithms.hpp"
#include "../harness/harness.h"

struct Filter {
  static constexpr double tolerance = 0;
  int n;
  std::vector<float> x, kept;

  explicit Filter(int n)
      : n(n), x(bench::uniform<float>(n, -1, 1, 1)),
        kept(std::ranges::count_if(x, [](float value) { return value > 0; })) {}

  void run() {
    parloop::copy_if(x, kept, [](float value) { return value > 0; });
  }

  std::span<const float> result() const { return kept; }
  double bytes() const { return bench::bytes(x, kept); }
};

BENCHMARK(Filter)
