// Steps of the conjugate gradient method for Poisson's equation on a square grid.
// sizes: 3000
// small: 50
// most for one core: 1000
#include "../harness/harness.h"

#include <memory>

struct ConjugateGradient {
  static constexpr double tolerance = 1e-8;
  static constexpr int steps = 50;
  int n;
  std::vector<double> b, x;

  explicit ConjugateGradient(int n) : n(n), b(bench::uniform<double>(n * n, -1, 1, 1)), x(n * n) {}

  std::unique_ptr<double[]> scratch() const {
    return std::make_unique_for_overwrite<double[]>(n * n);
  }

  double start_at_zero(double *r, double *p) {
    double rr = 0;
    [[parallel]] for (int i = 0; i < n * n; ++i) {
      x[i] = 0;
      p[i] = r[i] = b[i];
      rr += b[i] * b[i];
    }
    return rr;
  }

  double multiply(const double *p, double *q) const {
    double pq = 0;
    [[parallel]] for (int row = 0; row < n; ++row)
      for (int column = 0; column < n; ++column) {
        int i = row * n + column;
        q[i] = 4 * p[i] - (column > 0 ? p[i - 1] : 0) - (column < n - 1 ? p[i + 1] : 0) -
               (row > 0 ? p[i - n] : 0) - (row < n - 1 ? p[i + n] : 0);
        pq += p[i] * q[i];
      }
    return pq;
  }

  double advance(double alpha, const double *p, const double *q, double *r) {
    double rr = 0;
    [[parallel]] for (int i = 0; i < n * n; ++i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      rr += r[i] * r[i];
    }
    return rr;
  }

  void redirect(double beta, const double *r, double *p) const {
    [[parallel]] for (int i = 0; i < n * n; ++i)
      p[i] = r[i] + beta * p[i];
  }

  void run() {
    auto r = scratch(), p = scratch(), q = scratch();
    double rr = start_at_zero(r.get(), p.get());
    for (int step = 0; step < steps; ++step) {
      double next = advance(rr / multiply(p.get(), q.get()), p.get(), q.get(), r.get());
      redirect(next / rr, r.get(), p.get());
      rr = next;
    }
  }

  std::span<const double> result() const { return x; }
  double bytes() const { return (4 + 11 * steps) * bench::bytes(x); }
};

BENCHMARK(ConjugateGradient)
