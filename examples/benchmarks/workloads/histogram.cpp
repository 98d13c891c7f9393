// How often each grey level occurs. As in a photograph, the middle ones are the commonest.
// sizes: 400000003
// small: 10007
#include "../harness/harness.h"

struct Histogram {
  static constexpr double tolerance = 0;
  static constexpr int levels = 256;
  int n;
  std::vector<std::uint8_t> pixels;
  std::vector<int> counts;

  explicit Histogram(int n) : n(n), pixels(n), counts(levels) {
    std::uint32_t i = 0;
    for (std::uint8_t &pixel : pixels) {
      std::uint32_t bits = bench::hash(i++);
      pixel = ((bits & 255) + (bits >> 24)) / 2;
    }
  }

  void run() {
    std::fill(counts.begin(), counts.end(), 0);
    [[parallel]] for (int i = 0; i < n; ++i)
      ++counts[pixels[i]];
  }

  std::span<const int> result() const { return counts; }
  double bytes() const { return bench::bytes(pixels); }
};

BENCHMARK(Histogram)
