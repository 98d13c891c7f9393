#include "../harness/openmp.h"

#include "copy.cpp"

void copy(int n, const float *in, float *out) {
  OMP_DATA(map(to : in[:n]) map(from : out[:n])) {
    OMP_FOR()
    for (int i = 0; i < n; ++i)
      out[i] = in[i];
  }
}

struct OpenMp : Copy {
  using Copy::Copy;
  void run() { copy(n, from.data(), to.data()); }
};

BENCHMARK_MAIN(OpenMp)
