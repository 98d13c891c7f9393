// Many tridiagonal systems, each stored in one piece and solved by Thomas's algorithm.
// sizes: 300007
// small: 101
#include "../harness/harness.h"

struct Thomas {
  static constexpr double tolerance = 1e-5;
  static constexpr int m = 128;
  int n;
  std::vector<float> lower, diagonal, upper, right, x;

  explicit Thomas(int n)
      : n(n), lower(bench::uniform<float>(n * m, -1, 1, 1)),
        diagonal(bench::uniform<float>(n * m, 3, 4, 2)),
        upper(bench::uniform<float>(n * m, -1, 1, 3)),
        right(bench::uniform<float>(n * m, -1, 1, 4)), x(n * m) {}

  void run() {
    [[parallel]] for (int system = 0; system < n; ++system) {
      int at = system * m;
      float ratio[m];
      ratio[0] = upper[at] / diagonal[at];
      x[at] = right[at] / diagonal[at];
      for (int i = 1; i < m; ++i) {
        float pivot = diagonal[at + i] - lower[at + i] * ratio[i - 1];
        ratio[i] = upper[at + i] / pivot;
        x[at + i] = (right[at + i] - lower[at + i] * x[at + i - 1]) / pivot;
      }
      for (int i = m - 2; i >= 0; --i)
        x[at + i] -= ratio[i] * x[at + i + 1];
    }
  }

  std::span<const float> result() const { return x; }
  double bytes() const { return bench::bytes(lower, diagonal, upper, right, x); }
};

BENCHMARK(Thomas)
