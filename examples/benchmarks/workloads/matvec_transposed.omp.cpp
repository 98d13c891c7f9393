#include "../harness/openmp.h"

#include "matvec_transposed.cpp"

void matvec_transposed(int n, const float *a, const float *x, float *y) {
  OMP_DATA(map(to : a[:n * n], x[:n]) map(from : y[:n])) {
    OMP_FOR()
    for (int i = 0; i < n; ++i) {
      float sum = 0;
      for (int j = 0; j < n; ++j)
        sum += a[j * n + i] * x[j];
      y[i] = sum;
    }
  }
}

struct OpenMp : MatvecTransposed {
  using MatvecTransposed::MatvecTransposed;
  void run() { matvec_transposed(n, a.data(), x.data(), y.data()); }
};

BENCHMARK_MAIN(OpenMp)
