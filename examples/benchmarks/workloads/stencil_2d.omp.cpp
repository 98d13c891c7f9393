#include "../harness/openmp.h"

#include "stencil_2d.cpp"

void stencil_2d(int n, const float *in, float *out) {
  OMP_DATA(map(to : in[:n * n]) map(tofrom : out[:n * n])) {
    OMP_NEST(2)
    for (int y = 1; y < n - 1; ++y)
      for (int x = 1; x < n - 1; ++x)
        out[y * n + x] = 0.2F * (in[y * n + x] + in[y * n + x - 1] + in[y * n + x + 1] +
                                 in[(y - 1) * n + x] + in[(y + 1) * n + x]);
  }
}

struct OpenMp : Stencil {
  using Stencil::Stencil;
  void run() { stencil_2d(n, in.data(), out.data()); }
};

BENCHMARK_MAIN(OpenMp)
