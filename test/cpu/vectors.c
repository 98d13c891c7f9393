// Each instruction set gets vectors and vector maths, even at -O0.
// REQUIRES: x86-64
// RUN: %cc -O0 -S %s -o - | FileCheck %s --implicit-check-not=fmaf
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
