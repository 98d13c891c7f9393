// Fewer threads run if their arrays would not fit.
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_LOG=launches PARLOOP_MEMORY_LIMIT=256M %t 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FEWER
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_MEMORY_LIMIT=4M %t 2>&1 | FileCheck %s --check-prefixes=CHECK,NONE
// FEWER: launch: opencl{{.*}} 1 groups of 32
// NONE: short-of-memory.c:[[#]]: {{.*}}cpu
// CHECK: 26214300000
#include <stdio.h>

int main(int Count, char **Arguments) {
  enum { N = 100, Length = 1 << 18 };
  long Sum = 0;
  [[parallel]] for (int I = 0; I < N; ++I) {
    int Own[Length];
    for (int K = 0; K < Length; ++K)
      Own[K] = K;
    Sum += 1000L * Own[Length - Count];
  }
  printf("%ld\n", Sum);
}
