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
  // CHECK: causes.c:[[@LINE+1]]: unknown call to usleep: 0 65536 65536
  usleep(1);
  step();
  // CHECK: causes.c:[[@LINE+1]]: volatile access: 0 65536 65536
  *(volatile unsigned *)a = 0;
  step();
  // CHECK: causes.c:[[@LINE+1]]: return from main: 0 65536 65536
}
