// -fapprox-func takes the hardware's functions, which must hold up near their zeros too.
// RUN: %cc -O2 -fapprox-func -freciprocal-math --print-kernel=ptx -fsyntax-only %s | FileCheck %s
// RUN: %cc -O2 --print-kernel=ptx -fsyntax-only %s | FileCheck %s --check-prefix=PRECISE
// RUN: %check-run --build '%devices -O2' %s -fapprox-func -freciprocal-math
// tolerance: 3e-5
#include <math.h>
#include <stdio.h>

enum { Count = 12, Functions = 12 };

// CHECK-DAG: ex2.approx.f32
// CHECK-DAG: lg2.approx.f32
// CHECK-DAG: sin.approx.f32
// CHECK-DAG: cos.approx.f32
// CHECK-DAG: div.full.f32
// CHECK-DAG: sqrt.approx.f32
// CHECK-DAG: rsqrt.approx.f32
// CHECK-DAG: rsqrt.approx.f64
// PRECISE-NOT: {{sin.approx|cos.approx|div.full}}
void tabulate(const float *in, float (*out)[Functions]) {
  [[parallel]] for (int i = 0; i < Count; ++i) { // expect: parallel
    float x = in[i], *y = out[i];
    y[0] = expf(-x);
    y[1] = logf(x);
    y[2] = log10f(x);
    y[3] = sinf(x);
    y[4] = cosf(x);
    y[5] = tanhf(x);
    y[6] = powf(x, 1.7f);
    y[7] = powf(-x, i % 4);
    y[8] = 3 / (x + 1);
    y[9] = sqrtf(x + 2);
    y[10] = 3 / sqrtf(x);
    y[11] = 1 / sqrt(x + 0.5);
  }
}

int main(void) {
  float in[Count] = {1e-9f, 1e-3f, 0.099f, 0.101f, 0.124f, 0.126f, 0.969f, 0.971f, 1.00001f, 1.031f, 2, 7};
  float out[Count][Functions];
  tabulate(in, out);
  for (int i = 0; i < Count; ++i)
    for (int f = 0; f < Functions; ++f)
      printf("%.6e\n", out[i][f]);
}
