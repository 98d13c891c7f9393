// Next to no work, to show the rates of copies to and from ordinary memory. Sizes are in MiB.
// sizes: 64 256 1024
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
};

BENCHMARK(Copy)
