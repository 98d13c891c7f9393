// A multiply-add fuses where it feeds a plain sum, where the plain build fuses, or on request.
// REQUIRES: x86-64
// DEFINE: %{print} = %cc --print-kernel --targets=opencl -fsyntax-only %s
// RUN: %{print} | FileCheck %s --check-prefixes=CHECK,PLAIN,SUMS
// RUN: %{print} -mfma | FileCheck %s --check-prefixes=CHECK,FUSED,SUMS
// RUN: %{print} -ffp-contract=fast | FileCheck %s --check-prefixes=CHECK,FUSED,SUMS
// RUN: %{print} -ffp-contract=off -mfma | FileCheck %s --check-prefixes=CHECK,PLAIN,OFF
// RUN: %cc --print-kernel=ptx -fsyntax-only %s | FileCheck %s --check-prefix=PTX

// CHECK-LABEL: __kernel void axpy_
// PLAIN: y[i] = a * x[i] + y[i];
// FUSED: y[i] = fma(a, x[i], y[i]);
// PTX-LABEL: .entry axpy_
// PTX-NOT: fma.
// PTX: mul.rn.f32
// PTX-NOT: fma.
// PTX: add.rn.f32
// PTX-NOT: fma.
void axpy(int n, float a, const float *x, float *y) {
  [[parallel]] for (int i = 0; i < n; ++i)
    y[i] = a * x[i] + y[i];
}

// CHECK-LABEL: __kernel void rows_
// SUMS: s = fma(a[
// OFF: s += a[
// PTX-LABEL: .entry rows_
// PTX: fma.rn.f32
void rows(int n, const float *a, const float *x, float *y) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float s = 0;
    for (int j = 0; j < n; ++j)
      s += a[i * n + j] * x[j];
    y[i] = s;
  }
}

// CHECK-LABEL: __kernel void ikj_
// SUMS: = fma(a[
// OFF: += a[
void ikj(int n, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < n; ++j)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// Each element gets one term, so there is no sum.
// CHECK-LABEL: __kernel void outer_
// PLAIN: += a[i] * b[j];
// FUSED: = fma(a[i], b[j],
void outer(int n, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      c[i * n + j] += a[i] * b[j];
}

// The loop looks at what it adds up.
// CHECK-LABEL: __kernel void spring_
// PLAIN: x += dt * v;
// FUSED: x = fma(dt, v, x);
void spring(int n, float dt, float *out) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float x = i, v = 0;
    for (int step = 0; step < n; ++step) {
      x += dt * v;
      v -= dt * x;
    }
    out[i] = x;
  }
}
