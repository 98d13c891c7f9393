#include "../harness/openmp.h"

#include "matvec.cpp"

void matvec(int n, const float *a, const float *x, float *y) {
  OMP_DATA(map(to : a[:n * n], x[:n]) map(from : y[:n])) {
    OMP_ROWS
    for (int i = 0; i < n; ++i) {
      float sum = 0;
      OMP_SUM(sum)
      for (int j = 0; j < n; ++j)
        sum += a[i * n + j] * x[j];
      y[i] = sum;
    }
  }
}

struct OpenMp : Matvec {
  using Matvec::Matvec;
  void run() { matvec(n, a.data(), x.data(), y.data()); }
};

BENCHMARK_MAIN(OpenMp)
