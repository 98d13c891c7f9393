#include "../harness/openmp.h"

#include "convolution.cpp"

void convolution(int n, const float *filter, const float *in, float *out) {
  constexpr int radius = Convolution::radius, width = Convolution::width;
  OMP_DATA(map(to : filter[:width * width], in[:n * n]) map(from : out[:n * n])) {
    OMP_NEST(2)
    for (int y = 0; y < n; ++y)
      for (int x = 0; x < n; ++x) {
        float sum = 0;
        for (int dy = -radius; dy <= radius; ++dy)
          for (int dx = -radius; dx <= radius; ++dx) {
            int row = std::clamp(y + dy, 0, n - 1), column = std::clamp(x + dx, 0, n - 1);
            sum += filter[(dy + radius) * width + dx + radius] * in[row * n + column];
          }
        out[y * n + x] = sum;
      }
  }
}

struct OpenMp : Convolution {
  using Convolution::Convolution;
  void run() { convolution(n, filter.data(), in.data(), out.data()); }
};

BENCHMARK_MAIN(OpenMp)
