// sizes: 10000
// small: 101
#include "../harness/harness.h"

struct Transpose {
  static constexpr double tolerance = 0;
  int n;
  std::vector<float> in, out;

  explicit Transpose(int n) : n(n), in(bench::uniform<float>(n * n, 0, 1, 1)), out(n * n) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        out[j * n + i] = in[i * n + j];
  }

  std::span<const float> result() const { return out; }
  double bytes() const { return bench::bytes(in, out); }
};

BENCHMARK(Transpose)
