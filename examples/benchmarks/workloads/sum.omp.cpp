#include "../harness/openmp.h"

#include "sum.cpp"

double add_up(int n, const double *x) {
  double sum = 0;
  OMP_DATA(map(to : x[:n])) {
    OMP_FOR(reduction(+ : sum))
    for (int i = 0; i < n; ++i)
      sum += x[i];
  }
  return sum;
}

struct OpenMp : Sum {
  using Sum::Sum;
  void run() { total = add_up(n, x.data()); }
};

BENCHMARK_MAIN(OpenMp)
