// sizes: 100000000
// small: 10007
#include "../harness/harness.h"

struct VectorAdd {
  static constexpr double tolerance = 0;
  int n;
  std::vector<float> a, b, c;

  explicit VectorAdd(int n)
      : n(n), a(bench::uniform<float>(n, 0, 1, 1)), b(bench::uniform<float>(n, 0, 1, 2)), c(n) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i)
      c[i] = a[i] + b[i];
  }

  std::span<const float> result() const { return c; }
};

BENCHMARK(VectorAdd)
