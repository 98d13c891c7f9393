#include "../harness/openmp.h"

#include "stencil_3d.cpp"

void stencil_3d(int n, const float *in, float *out) {
  OMP_DATA(map(to : in[:n * n * n]) map(tofrom : out[:n * n * n])) {
    OMP_NEST(3)
    for (int z = 1; z < n - 1; ++z)
      for (int y = 1; y < n - 1; ++y)
        for (int x = 1; x < n - 1; ++x) {
          int i = (z * n + y) * n + x;
          out[i] = 0.4F * in[i] + 0.1F * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] +
                                          in[i - n * n] + in[i + n * n]);
        }
  }
}

struct OpenMp : Stencil3d {
  using Stencil3d::Stencil3d;
  void run() { stencil_3d(n, in.data(), out.data()); }
};

BENCHMARK_MAIN(OpenMp)
