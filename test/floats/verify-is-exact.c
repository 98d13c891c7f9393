// PARLOOP_VERIFY forgives no bit in a loop that takes no liberty.
// RUN: %cc -O2 %s -lm -o %t && export PARLOOP_VERIFY=1 && export PARLOOP_DEVICE=opencl && %t
// A kernel that is changed on its way to the driver stands in for a faulty driver.
// RUN: %build-spoiler
// RUN: env OPENCL_LAYERS=%t.so SPOIL=3.25f WITH=3.26f not %t 2>&1 | FileCheck %s
#include <math.h>

enum { N = 2000 };
float a[N], b[N];

int main(void) {
  for (int i = 0; i < N; ++i)
    a[i] = 5000 + i;
  // CHECK: verify-is-exact.c:[[@LINE+2]]: error: verification failed: b[0] is
  // CHECK-NOT: rounding
  [[parallel]] for (int i = 0; i < N; ++i) {
    float x = a[i];
    for (int k = 0; k < 3; ++k)
      x = x / 3 + a[i] * 0.75f;
    b[i] = copysignf(roundf(x), x) + fmodf(x, 7) + 3.25f;
  }
}
