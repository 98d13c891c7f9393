// STREAM's triad.
// sizes: 80000003
// small: 10007
#include "../harness/harness.h"

struct Triad {
  static constexpr double tolerance = 1e-6;
  int n;
  float scale = 3;
  std::vector<float> a, b, c;

  explicit Triad(int n)
      : n(n), a(n), b(bench::uniform<float>(n, 0, 1, 1)), c(bench::uniform<float>(n, 0, 1, 2)) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i)
      a[i] = b[i] + scale * c[i];
  }

  std::span<const float> result() const { return a; }
  double bytes() const { return bench::bytes(a, b, c); }
};

BENCHMARK(Triad)
