#include "../harness/openmp.h"

#include "transpose.cpp"

void transpose(int n, const float *in, float *out) {
  OMP_DATA(map(to : in[:n * n]) map(from : out[:n * n])) {
    OMP_NEST(2)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        out[j * n + i] = in[i * n + j];
  }
}

struct OpenMp : Transpose {
  using Transpose::Transpose;
  void run() { transpose(n, in.data(), out.data()); }
};

BENCHMARK_MAIN(OpenMp)
