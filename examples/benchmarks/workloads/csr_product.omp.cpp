#include "../harness/openmp.h"

#include "csr_product.cpp"

void csr_product(int n, const int *start, const int *column, const float *value, const float *x,
                 float *y) {
  OMP_DATA(map(to : start[:n + 1], column[:start[n]], value[:start[n]], x[:n]) map(from : y[:n])) {
    OMP_FOR()
    for (int row = 0; row < n; ++row) {
      float sum = 0;
      for (int k = start[row]; k < start[row + 1]; ++k)
        sum += value[k] * x[column[k]];
      y[row] = sum;
    }
  }
}

struct OpenMp : CsrProduct {
  using CsrProduct::CsrProduct;
  void run() { csr_product(n, start.data(), column.data(), value.data(), x.data(), y.data()); }
};

BENCHMARK_MAIN(OpenMp)
