// One matrix product in the order that suits a CPU's cache. A thread for each row is too few for
// a GPU, so the amount of work alone does not say where it is quickest.
// sizes: 4096
// small: 75
#include "../workloads/matmul.h"

struct MatmulIkj : Matmul<float> {
  using Matmul::Matmul;

  void run() {
    std::ranges::fill(c, 0);
    [[parallel]] for (int i = 0; i < n; ++i)
      for (int k = 0; k < n; ++k)
        for (int j = 0; j < n; ++j)
          c[i * n + j] += a[i * n + k] * b[k * n + j];
  }
};

BENCHMARK(MatmulIkj)
