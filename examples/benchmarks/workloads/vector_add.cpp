// The sum of two vectors.
// sizes: 80000003
// small: 10007
#include "../harness/harness.h"

struct VectorAdd {
  static constexpr double tolerance = 1e-6;
  int n;
  std::vector<float> a, b, c;

  explicit VectorAdd(int n)
      : n(n), a(n), b(bench::uniform<float>(n, 0, 1, 1)), c(bench::uniform<float>(n, 0, 1, 2)) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i)
      a[i] = b[i] + c[i];
  }

  std::span<const float> result() const { return a; }
  double bytes() const { return bench::bytes(a, b, c); }
};

BENCHMARK(VectorAdd)
