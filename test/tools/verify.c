// PARLOOP_VERIFY finds a faulty driver and a false promise, and leaves a right program alone.
// RUN: %cc -O2 %s -lm -o %t && export PARLOOP_VERIFY=1
// RUN: env PARLOOP_DEVICE=opencl %t 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=verify.c
// RUN: env PARLOOP_DEVICE=cpu %t 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=verify.c
// RUN: env PARLOOP_VERIFY=' On ' PARLOOP_LOG=launches %t 2>&1 | FileCheck %s --check-prefixes=SMALL,RIGHT
// SMALL-NOT: the original loop

// A kernel that is changed on its way to the driver stands in for a faulty one.
// RUN: %build-spoiler
// RUN: env PARLOOP_DEVICE=opencl OPENCL_LAYERS=%t.so 'SPOIL=b[i] = a[i] +' 'WITH=b[i] = a[i] -' not %t 2>&1 | FileCheck %s --check-prefix=ARRAY
// RUN: env PARLOOP_DEVICE=opencl OPENCL_LAYERS=%t.so 'SPOIL=total += term' 'WITH=total -= term' not %t 2>&1 | FileCheck %s --check-prefix=SCALAR
// RUN: env PARLOOP_DEVICE=opencl OPENCL_LAYERS=%t.so 'SPOIL=total += term' 'WITH=total -= term' PARLOOP_VERIFY=lenient %t 2>&1 | FileCheck %s --check-prefixes=LENIENT,RIGHT
// LENIENT: note: perhaps by rounding, 'total' is -3998000 on opencl:0

// RUN: env PARLOOP_DEVICE=cpu not %t repeats 2>&1 | FileCheck %s --check-prefix=SCATTER
// RUN: env PARLOOP_DEVICE=opencl not %t repeats 2>&1 | FileCheck %s --check-prefix=SCATTER
// RUN: not %t near near 2>&1 | FileCheck %s --check-prefix=NEAR
// RUN: env PARLOOP_VERIFY=maybe not %t 2>&1 | FileCheck %s --check-prefix=MISTYPED
// MISTYPED: PARLOOP_VERIFY is 'maybe'; valid values are 0, 1 and lenient
#include <math.h>
#include <assert.h>
#include <stdio.h>
#include <string.h>

enum { N = 2000 };
float a[N], b[N];
struct hit { int id; long time; } hits[N];
int target[N], out[2 * N];

int main(int argc, char **argv) {
  for (int i = 0; i < N; ++i)
    a[i] = i, target[i] = N - 1 - i;

  // ARRAY: verify.c:[[@LINE+1]]: error: verification failed: b[1] is 0 on opencl:0, and 2 after the original loop ({{[0-9]+}} elements differ)
  [[parallel]] for (int i = 0; i < N; ++i) b[i] = a[i] + i;

  float total = 0, waves = 0;
  // SCALAR: verify.c:[[@LINE+1]]: error: verification failed: 'total' is -3998000 on opencl:0, and 3998000 after the original loop
  [[parallel]] for (int i = 0; i < N; ++i) total += b[i];
  // This sum cancels, so its digits depend on the order.
  [[parallel]] for (int i = 0; i < N; ++i) waves += a[1] * sinf(i * 0.314159265f);

  // Its padding may differ.
  memset(hits, 0xFF, sizeof hits);
  [[parallel]] for (int i = 0; i < N; ++i) { struct hit own; own.id = i, own.time = 2 * i, hits[i] = own; }

  // Its floats may differ in the last place, and lie across the boundaries of words.
  static struct [[gnu::packed]] { char tag; float wave; double tail; } records[N];
  [[parallel]] for (int i = 0; i < N; ++i) records[i].tag = i, records[i].wave = expf(sinf(a[i])), records[i].tail = cos(i);
  [[parallel]] for (int i = 0; i < N; ++i) if (a[i] > 3) records[i].wave = tanf(a[i]), records[i].tail = exp(sin(i));

  if (argc == 2)
    target[1500] = 7;
  // SCATTER: verify.c:[[@LINE+2]]: error: verification failed: {{.*}}the promise {{.*}} is false: through 'out[target[i]]'
  // SCATTER-SAME: several iterations use out[7]
  [[parallel, parloop::independent]] for (int i = 0; i < N; ++i) assert(target[i] < N), out[target[i]] = i;

  int gap = argc == 3 ? 1 : N;
  // NEAR: verify.c:[[@LINE+1]]: error: verification failed: the promise {{.*}} is false: 'out[i + gap]' {{.*}} writes memory that 'out[i]'
  [[parallel, parloop::independent]] for (int i = 0; i < N; ++i) out[i + gap] = out[i] + 1;

  // RIGHT: 3998000 1 1993
  printf("%.0f %d %d\n", total, fabsf(waves) < 0.1f, out[N + 7]);
}
