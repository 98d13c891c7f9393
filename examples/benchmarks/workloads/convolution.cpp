// A 7 by 7 filter over a square image, whose edge pixels repeat outwards.
// sizes: 8000
// small: 132
// most for one core: 4000
#include "../harness/harness.h"

struct Convolution {
  static constexpr double tolerance = 1e-5;
  static constexpr int radius = 3, width = 2 * radius + 1;
  int n;
  std::vector<float> filter, in, out;

  explicit Convolution(int n)
      : n(n), filter(bench::uniform<float>(width * width, -1, 1, 1)),
        in(bench::uniform<float>(n * n, 0, 1, 2)), out(n * n) {}

  void run() {
    [[parallel]] for (int y = 0; y < n; ++y)
      for (int x = 0; x < n; ++x) {
        float sum = 0;
        for (int dy = -radius; dy <= radius; ++dy)
          for (int dx = -radius; dx <= radius; ++dx) {
            int row = std::clamp(y + dy, 0, n - 1), column = std::clamp(x + dx, 0, n - 1);
            sum += filter[(dy + radius) * width + dx + radius] * in[row * n + column];
          }
        out[y * n + x] = sum;
      }
  }

  std::span<const float> result() const { return out; }
  double bytes() const { return bench::bytes(in, out); }

  double expected(int pixel) const {
    double sum = 0;
    for (int tap = 0; tap < width * width; ++tap)
      sum += filter[tap] * in[std::clamp(pixel / n + tap / width - radius, 0, n - 1) * n +
                              std::clamp(pixel % n + tap % width - radius, 0, n - 1)];
    return sum;
  }
};

BENCHMARK(Convolution)
