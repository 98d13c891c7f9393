// AVX2 and AVX-512 each get vectors and vector maths, even at -O0, and fusing on request.
// REQUIRES: x86-64
// RUN: %cc -O0 -ffp-contract=fast -S %s -o - | FileCheck %s --implicit-check-not=fmaf
// RUN: %cc -O0 -S %s -o - | FileCheck %s --check-prefix=DEFAULT
#include <math.h>

// CHECK: .fast:
// CHECK: parloop_expf_v256
// CHECK: vfmadd{{.*}}ymm
// CHECK: .widest:
// CHECK: parloop_expf_v512
// CHECK: vfmadd{{.*}}zmm
void decay(int n, const float *a, float *b) {
  [[parallel]] for (int i = 0; i < n; ++i)
    b[i] = expf(a[i]) * a[i] + b[i];
}

// A window of fixed width does not keep the loop around it from vectors.
// CHECK: __parloop_blur_{{.*}}.fast:
// CHECK: vpadd{{.*}}ymm
// CHECK: __parloop_blur_{{.*}}.widest:
void blur(int n, const int *a, int *b) {
  [[parallel]] for (int i = 1; i < n; ++i) {
    int sum = 0;
    for (int k = i - 1; k <= i + 1; ++k)
      sum += a[k];
    b[i] = sum;
  }
}

// A sum is reordered and fused without being asked.
// DEFAULT-NOT: vfmadd
// DEFAULT: __parloop_rows_{{.*}}.fast:
// DEFAULT: vfmadd{{.*}}ps{{.*}}ymm
void rows(int n, const float *a, const float *x, float *y) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      y[i] += a[i * n + j] * x[j];
}

// A call under a branch is skipped if no lane takes it.
// CHECK: __parloop_near_{{.*}}.widest:
// CHECK: kortest
// CHECK: parloop_erfcf_v512
void near(int n, const float *r, float *energy) {
  [[parallel]] for (int i = 0; i < n; ++i)
    energy[i] = r[i] < 1 ? erfcf(r[i]) : 0;
}

// Where vectors are of no use, there is no routine for the widest.
// CHECK: __parloop_search_{{.*}}.fast:
// CHECK-NOT: __parloop_search_{{.*}}.widest
void search(int n, const int *next, int *last) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int k = i; k >= 0; k = next[k])
      last[i] = k;
}
