// How many steps each point of a square image takes to escape.
// sizes: 5000
// small: 101
// most for one core: 2000
#include "../harness/harness.h"

struct Mandelbrot {
  // At the edge of the set, one fused multiply-add changes the count.
  static constexpr double tolerance = 0, outliers = 0.01;
  static constexpr int limit = 500;
  int n;
  std::vector<int> image;

  explicit Mandelbrot(int n) : n(n), image(n * n) {}

  static int escape_time(int column, int row, int n) {
    float cx = -2 + 2.5F * column / n, cy = -1.25F + 2.5F * row / n;
    float x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y <= 4) {
      float next = x * x - y * y + cx;
      y = 2 * x * y + cy;
      x = next;
      ++steps;
    }
    return steps;
  }

  void run() {
    [[parallel]] for (int row = 0; row < n; ++row)
      for (int column = 0; column < n; ++column)
        image[row * n + column] = escape_time(column, row, n);
  }

  std::span<const int> result() const { return image; }
  double expected(int pixel) const { return escape_time(pixel % n, pixel / n, n); }
};

BENCHMARK(Mandelbrot)
