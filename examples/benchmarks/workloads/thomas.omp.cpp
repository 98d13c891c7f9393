#include "../harness/openmp.h"

#include "thomas.cpp"

void thomas(int n, const float *lower, const float *diagonal, const float *upper,
            const float *right, float *x) {
  constexpr int m = Thomas::m;
  [[maybe_unused]] int all = n * m;
  OMP_DATA(map(to : lower[:all], diagonal[:all], upper[:all], right[:all]) map(from : x[:all])) {
    OMP_FOR()
    for (int system = 0; system < n; ++system) {
      int at = system * m;
      float ratio[m];
      ratio[0] = upper[at] / diagonal[at];
      x[at] = right[at] / diagonal[at];
      for (int i = 1; i < m; ++i) {
        float pivot = diagonal[at + i] - lower[at + i] * ratio[i - 1];
        ratio[i] = upper[at + i] / pivot;
        x[at + i] = (right[at + i] - lower[at + i] * x[at + i - 1]) / pivot;
      }
      for (int i = m - 2; i >= 0; --i)
        x[at + i] -= ratio[i] * x[at + i + 1];
    }
  }
}

struct OpenMp : Thomas {
  using Thomas::Thomas;
  void run() { thomas(n, lower.data(), diagonal.data(), upper.data(), right.data(), x.data()); }
};

BENCHMARK_MAIN(OpenMp)
