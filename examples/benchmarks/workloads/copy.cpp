// No arithmetic. Its CUDA twin measures the bandwidth of the card. Sizes are in MiB.
// sizes: 512
// small: 1
#include "../harness/harness.h"

struct Copy {
  static constexpr double tolerance = 0;
  int n;
  std::vector<float> from, to;

  explicit Copy(int mebibytes)
      : n(mebibytes << 18), from(bench::uniform<float>(n, 0, 1, 1)), to(n) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i)
      to[i] = from[i];
  }

  std::span<const float> result() const { return to; }
  double bytes() const { return bench::bytes(from, to); }
};

BENCHMARK(Copy)
