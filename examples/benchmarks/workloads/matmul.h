// The product of two square matrices, by the textbook's triple loop.
#ifndef BENCHMARKS_MATMUL_H
#define BENCHMARKS_MATMUL_H

#include "../harness/harness.h"

template <class T> struct Matmul {
  static constexpr double tolerance = sizeof(T) == sizeof(float) ? 5e-4 : 1e-11;
  int n;
  std::vector<T> a, b, c;

  explicit Matmul(int n)
      : n(n), a(bench::uniform<T>(n * n, -1, 1, 1)), b(bench::uniform<T>(n * n, -1, 1, 2)),
        c(n * n) {}

  void run() {
    [[parallel]] for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j) {
        T sum = 0;
        for (int k = 0; k < n; ++k)
          sum += a[i * n + k] * b[k * n + j];
        c[i * n + j] = sum;
      }
  }

  std::span<const T> result() const { return c; }
  double flops() const { return 2.0 * n * n * n; }

  double expected(int element) const {
    double sum = 0;
    for (int k = 0; k < n; ++k)
      sum += double(a[element / n * n + k]) * b[k * n + element % n];
    return sum;
  }
};

#endif
