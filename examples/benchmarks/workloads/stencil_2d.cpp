// One step of the heat equation on a square grid, with its edge held at zero.
// sizes: 10000
// small: 100
#include "../harness/harness.h"

struct Stencil {
  static constexpr double tolerance = 1e-6;
  int n;
  std::vector<float> in, out;

  explicit Stencil(int n) : n(n), in(bench::uniform<float>(n * n, 0, 1, 1)), out(n * n) {}

  void run() {
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        out[y * n + x] = 0.2F * (in[y * n + x] + in[y * n + x - 1] + in[y * n + x + 1] +
                                 in[(y - 1) * n + x] + in[(y + 1) * n + x]);
  }

  std::span<const float> result() const { return out; }
  double bytes() const { return bench::bytes(in, out); }
};

BENCHMARK(Stencil)
