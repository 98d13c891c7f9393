// A few iterations that turn out to be long get threads, in the very first launch.
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
// REQUIRES: several-processors
#include <stdio.h>

int main(void) {
  unsigned steps[32];
  // CHECK: launch: cpu {{.*}} on {{[0-9]+}} threads
  [[parallel]] for (unsigned i = 0; i < 32; ++i) {
    unsigned count = 0;
    for (unsigned x = i + 1; x % (1 << 21) != 0; x = x * 1664525 + 1013904223)
      ++count;
    steps[i] = count;
  }
  printf("%u\n", steps[5]);
}
