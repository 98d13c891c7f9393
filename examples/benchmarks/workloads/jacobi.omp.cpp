#include "../harness/openmp.h"

#include "jacobi.cpp"

void sweep(int n, const float *in, float *out) {
  OMP_NEST(2)
  for (int y = 1; y < n - 1; ++y)
    for (int x = 1; x < n - 1; ++x)
      out[y * n + x] = 0.25F * (in[y * n + x - 1] + in[y * n + x + 1] + in[(y - 1) * n + x] +
                                in[(y + 1) * n + x]);
}

void jacobi(int n, const float *start, float *grid, float *other) {
  OMP_DATA(map(to : start[:n * n]) map(from : grid[:n * n]) map(alloc : other[:n * n])) {
    OMP_FOR()
    for (int i = 0; i < n * n; ++i)
      grid[i] = other[i] = start[i];
    for (int done = 0; done < Jacobi::sweeps; done += 2) {
      sweep(n, grid, other);
      sweep(n, other, grid);
    }
  }
}

struct OpenMp : Jacobi {
  using Jacobi::Jacobi;
  void run() {
    auto other = std::make_unique_for_overwrite<float[]>(n * n);
    jacobi(n, start.data(), grid.data(), other.get());
  }
};

BENCHMARK_MAIN(OpenMp)
