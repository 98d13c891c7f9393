// The potential at each of many charges, and their energy: a single launch that takes all the
// host's cores several seconds. There is no second launch in which to mend a poor choice.
// sizes: 160000
// small: 301
#include "../harness/harness.h"

#include <numeric>

struct LongLaunch {
  static constexpr double tolerance = 1e-10, softening = 1e-3;
  int n;
  std::vector<double> x, y, z;
  /// The energy comes last.
  std::vector<double> potential;

  explicit LongLaunch(int n)
      : n(n), x(bench::uniform<double>(n, 0, 1, 1)), y(bench::uniform<double>(n, 0, 1, 2)),
        z(bench::uniform<double>(n, 0, 1, 3)), potential(n + 1) {}

  double potential_at(int i) const {
    double sum = 0;
    for (int j = 0; j < n; ++j) {
      double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      sum += 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening);
    }
    return sum;
  }

  void run() {
    double energy = 0;
    [[parallel]] for (int i = 0; i < n; ++i) {
      double here = potential_at(i);
      potential[i] = here;
      energy += here;
    }
    potential[n] = energy;
  }

  std::span<const double> result() const { return potential; }

  double expected(int i) const {
    return i < n ? potential_at(i) : std::accumulate(potential.begin(), potential.end() - 1, 0.0);
  }
};

BENCHMARK(LongLaunch)
