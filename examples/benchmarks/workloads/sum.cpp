// In double, because a float sum this long has no correct digit when it is added in order.
// sizes: 100000003
// small: 10007
#include "../harness/harness.h"

struct Sum {
  static constexpr double tolerance = 1e-11;
  int n;
  std::vector<double> x;
  double total = 0;

  explicit Sum(int n) : n(n), x(bench::uniform<double>(n, 0, 1, 1)) {}

  void run() {
    double sum = 0;
    [[parallel]] for (int i = 0; i < n; ++i)
      sum += x[i];
    total = sum;
  }

  std::span<const double> result() const { return {&total, 1}; }
  double bytes() const { return bench::bytes(x); }
};

BENCHMARK(Sum)
