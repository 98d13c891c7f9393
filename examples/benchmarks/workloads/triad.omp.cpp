#include "../harness/openmp.h"

#include "triad.cpp"

void triad(int n, float scale, const float *b, const float *c, float *a) {
  OMP_DATA(map(to : b[:n], c[:n]) map(from : a[:n])) {
    OMP_FOR()
    for (int i = 0; i < n; ++i)
      a[i] = b[i] + scale * c[i];
  }
}

struct OpenMp : Triad {
  using Triad::Triad;
  void run() { triad(n, scale, b.data(), c.data(), a.data()); }
};

BENCHMARK_MAIN(OpenMp)
