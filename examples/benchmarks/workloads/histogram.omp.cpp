// Clang vectorises the increments under `simd` as if no two met, and loses counts.
#undef SIMD
#include "../harness/openmp.h"

#include "histogram.cpp"

void histogram(int n, const std::uint8_t *pixels, int *counts) {
  constexpr int levels = Histogram::levels;
  std::fill_n(counts, levels, 0);
  OMP_DATA(map(to : pixels[:n]) map(tofrom : counts[:levels])) {
#ifdef OFFLOAD
    // A reduction clause would give every thread a copy of the counts; this gives every team one.
    constexpr int chunk = 1 << 16;
    OMP_ROWS
    for (int start = 0; start < n; start += chunk) {
      int own[levels] = {};
      int end = std::min(start + chunk, n);
#pragma omp parallel for
      for (int i = start; i < end; ++i) {
#pragma omp atomic
        ++own[pixels[i]];
      }
#pragma omp parallel for
      for (int level = 0; level < levels; ++level) {
#pragma omp atomic
        counts[level] += own[level];
      }
    }
#else
    OMP_FOR(reduction(+ : counts[:levels]))
    for (int i = 0; i < n; ++i)
      ++counts[pixels[i]];
#endif
  }
}

struct OpenMp : Histogram {
  using Histogram::Histogram;
  void run() { histogram(n, pixels.data(), counts.data()); }
};

BENCHMARK_MAIN(OpenMp)
