#include "../harness/openmp.h"

#include "dot.cpp"

double dot(int n, const double *x, const double *y) {
  double sum = 0;
  OMP_DATA(map(to : x[:n], y[:n])) {
    OMP_FOR(reduction(+ : sum))
    for (int i = 0; i < n; ++i)
      sum += x[i] * y[i];
  }
  return sum;
}

struct OpenMp : Dot {
  using Dot::Dot;
  void run() { total = dot(n, x.data(), y.data()); }
};

BENCHMARK_MAIN(OpenMp)
