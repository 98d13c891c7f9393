// Under strict-fp, a loop stays sequential if a device could change a bit of its results.
// RUN: %cc --targets=opencl --strict-fp --print-kernel -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s \
// RUN:   | FileCheck %s --implicit-check-not=fma
// RUN: %cc --targets=opencl --strict-fp -mfma -ffp-contract=fast -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=FUSING
#include <math.h>

float loops(float *A, int N) {
  float Sum = 0;
  // expected-warning@+1 {{strict-fp forbids reordering the arithmetic on 'Sum'}}
  [[parallel]] for (int I = 0; I < N; ++I) Sum += A[I];
  // expected-warning@+1 {{strict-fp forbids 'exp', which a device may round differently}}
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = expf(A[I]);
  // CHECK: A[I] = fsqrt(A[I]) * Sum + 1.0f;
  // FUSING: :[[@LINE+1]]:{{.*}}cannot tell whether the host fuses
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = sqrtf(A[I]) * Sum + 1;
  return Sum;
}

void observed(float *A, int N) {
#pragma STDC FENV_ACCESS ON
  // expected-warning@+1 {{floating-point exceptions are observed here}}
  [[parallel]] for (int I = 0; I < N; ++I) A[I] /= 3;
}
