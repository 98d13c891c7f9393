// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_PROFILE=%t.json %t
// RUN: %python %S/Inputs/moved.py %t.json | FileCheck %s
#include "Inputs/common.h"

#include <unistd.h>

unsigned a[N];

// CHECK: causes.c:[[@LINE+2]]: launch: 196608 0 0
static void step(void) {
  [[parallel]] for (int i = 0; i < N; ++i)
    a[i] += i;
}

int main(void) {
  step();
  // CHECK: causes.c:[[@LINE+1]]: host read: 0 {{[0-9][0-9]}} 0
  printf("%u\n", a[500]);
  step();
  // CHECK: causes.c:[[@LINE+1]]: unknown call to getppid: 0 65536 65536
  getppid();
  step();
  // CHECK: causes.c:[[@LINE+1]]: inline assembly: 0 65536 65536
  __asm__ volatile("nop");
  step();
  // CHECK-NOT: return from main
}
