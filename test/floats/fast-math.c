// -ffast-math loosens kernels as it does the host, unless a pragma takes it back.
// REQUIRES: x86-64
// RUN: %cc -O2 -ffast-math --print-kernel=ptx -fsyntax-only %s | FileCheck %s --check-prefix=PTX
// RUN: %cc -O0 -ffast-math -S %s -o - | FileCheck %s --check-prefix=CPU
// RUN: %check-run --build '%devices -O2' %s -ffast-math
// tolerance: 1e-4
#include <math.h>
#include <stdio.h>

// PTX-LABEL: .entry loose_
// PTX: rsqrt.approx.ftz.f32
// CPU: __parloop_loose_{{.*}}.fast:
// CPU-DAG: vrsqrtps
// CPU-DAG: parloop_expf_v256
void loose(int n, float *a) {
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    a[i] = expf(a[i]) / sqrtf(a[i] + 1) + 1 / a[i];
}

// PTX-LABEL: .entry precise_
// PTX-NOT: .approx
// PTX: sqrt.rn.f32
// PTX-NOT: .approx
// CPU: __parloop_precise_{{.*}}.fast:
// CPU-NOT: vrsqrt
void precise(int n, float *a) {
#pragma float_control(precise, on)
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    a[i] = 1 / sqrtf(a[i]);
}

int main(void) {
  static float a[1000];
  for (int i = 0; i < 1000; ++i)
    a[i] = 0.01f * (i + 1);
  loose(1000, a);
  precise(1000, a);
  for (int i = 0; i < 1000; i += 111)
    printf("%.6e\n", a[i]);
}
