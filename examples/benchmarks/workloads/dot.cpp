// In double, because a float sum this long has no correct digit when it is added in order.
// sizes: 50000003
// small: 10007
#include "../harness/harness.h"

struct Dot {
  static constexpr double tolerance = 1e-11;
  int n;
  std::vector<double> x, y;
  double total = 0;

  explicit Dot(int n)
      : n(n), x(bench::uniform<double>(n, 0, 1, 1)), y(bench::uniform<double>(n, 0, 1, 2)) {}

  void run() {
    double sum = 0;
    [[parallel]] for (int i = 0; i < n; ++i)
      sum += x[i] * y[i];
    total = sum;
  }

  std::span<const double> result() const { return {&total, 1}; }
  double bytes() const { return bench::bytes(x, y); }
};

BENCHMARK(Dot)
