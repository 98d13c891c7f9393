// PARLOOP_VERIFY wants the same bits of an exact result, even beside one that may be rounded.
// RUN: %cc -O2 %s -lm -o %t && export PARLOOP_VERIFY=1
// RUN: env PARLOOP_DEVICE=opencl %t 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=error
// RUN: env PARLOOP_DEVICE=cpu %t 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=error
// RIGHT: done

// A kernel that is changed on its way to the driver stands in for a driver that is an ulp out.
// RUN: %build-spoiler && export OPENCL_LAYERS=%t.so && export PARLOOP_DEVICE=opencl
// RUN: export SPOIL=1.0000001f && export WITH=1.0000002f
// RUN: not %t 2>&1 | FileCheck %s --check-prefix=ARRAY --implicit-check-not=lenient
// RUN: env PARLOOP_VERIFY=lenient not %t 2>&1 | FileCheck %s --check-prefix=ARRAY
// RUN: export SPOIL=1.0000004f && export WITH=1.0000005f
// RUN: not %t 2>&1 | FileCheck %s --check-prefix=SCALAR
// RUN: export SPOIL=1.0000006f && export WITH=1.0000007f
// RUN: %t 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=error
#include <math.h>
#include <stdio.h>

enum { N = 1000 };
float a[N], exact[N], wave[N];

// With `in == out`, a rounded value comes back through another base.
[[gnu::noinline]] void chain(float *out, const float *in) {
  [[parallel]] for (int i = 0; i < N; ++i) {
    out[i] = sinf(a[i]) * 1.0000006f;
    exact[i] = in[i] * 2;
  }
}

int main(void) {
  for (int i = 0; i < N; ++i)
    a[i] = i + 1;
  float total = 0, top = 0;
  // ARRAY: :[[@LINE+2]]: error: verification failed: exact[0] is 1.0000002 on opencl:0, and 1.0000001
  // SCALAR: :[[@LINE+1]]: error: verification failed: 'top' is
  [[parallel]] for (int i = 0; i < N; ++i) {
    wave[i] = sinf(a[i]) * 1.0000006f;
    exact[i] = a[i] * 1.0000001f;
    total += a[i];
    top = fmaxf(top, a[i] * 1.0000004f);
  }
  chain(wave, wave);
  printf("done %g %g\n", total, top);
}
