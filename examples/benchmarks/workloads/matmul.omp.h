#ifndef BENCHMARKS_MATMUL_OMP_H
#define BENCHMARKS_MATMUL_OMP_H

#include "../harness/openmp.h"
#include "matmul.h"

template <class T> void matmul(int n, const T *a, const T *b, T *c) {
  OMP_DATA(map(to : a[:n * n], b[:n * n]) map(from : c[:n * n])) {
    OMP_NEST(2)
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) {
        T sum = 0;
        for (int k = 0; k < n; ++k)
          sum += a[i * n + k] * b[k * n + j];
        c[i * n + j] = sum;
      }
  }
}

template <class T> struct OpenMp : Matmul<T> {
  using Matmul<T>::Matmul;
  void run() { matmul(this->n, this->a.data(), this->b.data(), this->c.data()); }
};

#endif
