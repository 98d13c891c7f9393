// y = A x, with A stored by rows.
// sizes: 14000
// small: 203
#include "../harness/harness.h"

struct Matvec {
  static constexpr double tolerance = 1e-3;
  int n;
  std::vector<float> a, x, y;

  explicit Matvec(int n)
      : n(n), a(bench::uniform<float>(n * n, -1, 1, 1)), x(bench::uniform<float>(n, -1, 1, 2)),
        y(n) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i) {
      float sum = 0;
      for (int j = 0; j < n; ++j)
        sum += a[i * n + j] * x[j];
      y[i] = sum;
    }
  }

  std::span<const float> result() const { return y; }
  double bytes() const { return bench::bytes(a, x, y); }
};

BENCHMARK(Matvec)
