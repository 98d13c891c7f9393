// If not every thread can have its own copy of an updated array, as many share the loop as can.
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=16 PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
// CHECK: launch: cpu {{.*}} on {{[2-9]|1[0-5]}} threads
// CHECK: 32000000 32000000
#include <stdio.h>

enum { Bins = 5 << 20, Items = 32000000 };
static int bins[Bins];

int main(void) {
  long count = 0, total = 0;
  [[parallel]] for (unsigned i = 0; i < Items; ++i) {
    bins[i * i % Bins] += 1;
    ++count;
  }
  for (int i = 0; i < Bins; ++i)
    total += bins[i];
  printf("%ld %ld\n", count, total);
}
