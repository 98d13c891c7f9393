// Each instruction set gets vectors, even at -O0, and vector maths and fusing on request.
// REQUIRES: x86-64
// RUN: %cc -O0 -fveclib=libmvec -ffp-contract=fast -S %s -o - | FileCheck %s --implicit-check-not=fmaf
// RUN: %cc -O0 -S %s -o - | FileCheck %s --check-prefix=DEFAULT --implicit-check-not=_ZGV
#include <math.h>

// CHECK: .general:
// CHECK: _ZGVbN4v_expf
// CHECK: mulps
// CHECK: .fast:
// CHECK: _ZGVdN8v_expf
// CHECK: vfmadd{{.*}}ymm
// CHECK: .widest:
// CHECK: _ZGVeN16v_expf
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

// A vector would pay for the call in every lane, however rare the branch.
// CHECK: __parloop_near_{{.*}}.general:
// CHECK-NOT: _ZGV
// CHECK: erfcf
// CHECK-NOT: _ZGV
void near(int n, const float *r, float *energy) {
  [[parallel]] for (int i = 0; i < n; ++i)
    energy[i] = r[i] < 1 ? erfcf(r[i]) : 0;
}
