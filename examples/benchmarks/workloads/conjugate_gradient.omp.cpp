#include "../harness/openmp.h"

#include "conjugate_gradient.cpp"

void solve(int n, const double *b, double *x, double *r, double *p, double *q) {
  OMP_DATA(map(to : b[:n * n]) map(from : x[:n * n]) map(alloc : r[:n * n], p[:n * n], q[:n * n])) {
    double rr = 0;
    OMP_FOR(reduction(+ : rr))
    for (int i = 0; i < n * n; ++i) {
      x[i] = 0;
      p[i] = r[i] = b[i];
      rr += b[i] * b[i];
    }
    for (int step = 0; step < ConjugateGradient::steps; ++step) {
      double pq = 0;
      OMP_NEST(2, reduction(+ : pq))
      for (int row = 0; row < n; ++row)
        for (int column = 0; column < n; ++column) {
          int i = row * n + column;
          q[i] = 4 * p[i] - (column > 0 ? p[i - 1] : 0) - (column < n - 1 ? p[i + 1] : 0) -
                 (row > 0 ? p[i - n] : 0) - (row < n - 1 ? p[i + n] : 0);
          pq += p[i] * q[i];
        }
      double alpha = rr / pq, next = 0;
      OMP_FOR(reduction(+ : next))
      for (int i = 0; i < n * n; ++i) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        next += r[i] * r[i];
      }
      double beta = next / rr;
      rr = next;
      OMP_FOR()
      for (int i = 0; i < n * n; ++i)
        p[i] = r[i] + beta * p[i];
    }
  }
}

struct OpenMp : ConjugateGradient {
  using ConjugateGradient::ConjugateGradient;
  void run() { solve(n, b.data(), x.data(), scratch().get(), scratch().get(), scratch().get()); }
};

BENCHMARK_MAIN(OpenMp)
