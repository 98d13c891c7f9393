// Members of consecutive records are loaded together, also under a branch, and no further than the
// loop reads.
// REQUIRES: x86-64
// RUN: %cc -O0 -S %s -o - | FileCheck %s --implicit-check-not=gather{{[dq]}}
// RUN: %check-run --build 'cpu,cpu-avx2 -O2' %s
#define _DEFAULT_SOURCE
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

struct star {
  float x, y, z, mass;
};

// CHECK: __parloop_potentials_{{.*}}.fast:
// CHECK: vsqrtps {{.*}}ymm
// CHECK: __parloop_potentials_{{.*}}.widest_nests:
// CHECK: vsqrtps {{.*}}zmm
void potentials(int n, const struct star *stars, float *out) {
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    float sum = 0;
    for (int j = 0; j < n; ++j)
      if (j != i)
        sum -= stars[j].mass / sqrtf(1 + fabsf(stars[j].x - stars[i].x));
    out[i] = sum;
  }
}

void sparse(int n, const float *a, const int *where, float *out) {
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    if (out[i] < 0)
      out[i] = sqrtf(a[4 * i]) / a[where[i]];
}

int main(void) {
  enum { PAGE = 4096, N = PAGE / sizeof(struct star) };
  char *pages = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGE, PAGE, PROT_NONE);
  struct star *stars = (struct star *)pages;
  static float out[N];
  static int where[N];
  for (int i = 0; i < N; ++i)
    stars[i] = (struct star){i + 1, 1, 2, i % 7 + 1}, where[i] = 3 * i % 11;
  potentials(N, stars, out);
  printf("%.6e %.6e\n", out[0], out[N - 1]);
  sparse(N, &stars[0].mass, where, out);
  printf("%.6e %.6e\n", out[1], out[N - 1]);
}
