// y = Aᵀ x, with A stored by rows.
// sizes: 14000
// small: 203
// most for one core: 7000
#include "../harness/harness.h"

struct MatvecTransposed {
  static constexpr double tolerance = 1e-3;
  int n;
  std::vector<float> a, x, y;

  explicit MatvecTransposed(int n)
      : n(n), a(bench::uniform<float>(n * n, -1, 1, 1)), x(bench::uniform<float>(n, -1, 1, 2)),
        y(n) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i) {
      float sum = 0;
      for (int j = 0; j < n; ++j)
        sum += a[j * n + i] * x[j];
      y[i] = sum;
    }
  }

  std::span<const float> result() const { return y; }
  double bytes() const { return bench::bytes(a, x, y); }
};

BENCHMARK(MatvecTransposed)
