// One step of the heat equation in a cube, with its faces held at zero.
// sizes: 460
// small: 28
#include "../harness/harness.h"

struct Stencil3d {
  static constexpr double tolerance = 1e-6;
  int n;
  std::vector<float> in, out;

  explicit Stencil3d(int n) : n(n), in(bench::uniform<float>(n * n * n, 0, 1, 1)), out(in.size()) {}

  void run() {
    [[parallel]] for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          int i = (z * n + y) * n + x;
          out[i] = 0.4F * in[i] + 0.1F * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] +
                                          in[i - n * n] + in[i + n * n]);
        }
  }

  std::span<const float> result() const { return out; }
  double bytes() const { return bench::bytes(in, out); }
};

BENCHMARK(Stencil3d)
