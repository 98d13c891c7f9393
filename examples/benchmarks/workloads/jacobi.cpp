// Many Jacobi sweeps over a square grid with a fixed edge. The data can stay on the device.
// sizes: 6000
// small: 100
// most for one core: 2000
#include "../harness/harness.h"

#include <memory>

struct Jacobi {
  static constexpr double tolerance = 1e-5;
  static constexpr int sweeps = 200;
  int n;
  std::vector<float> start, grid;

  explicit Jacobi(int n) : n(n), start(bench::uniform<float>(n * n, 0, 1, 1)), grid(n * n) {}

  void sweep(const float *in, float *out) const {
    [[parallel]] for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        out[y * n + x] = 0.25F * (in[y * n + x - 1] + in[y * n + x + 1] + in[(y - 1) * n + x] +
                                  in[(y + 1) * n + x]);
  }

  void run() {
    auto other = std::make_unique_for_overwrite<float[]>(n * n);
    [[parallel]] for (int i = 0; i < n * n; ++i)
      grid[i] = other[i] = start[i];
    for (int done = 0; done < sweeps; done += 2) {
      sweep(grid.data(), other.get());
      sweep(other.get(), grid.data());
    }
  }

  std::span<const float> result() const { return grid; }
  double bytes() const { return (3 + 2 * sweeps) * bench::bytes(grid); }
};

BENCHMARK(Jacobi)
