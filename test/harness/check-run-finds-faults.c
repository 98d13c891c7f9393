// The other tests mean something only if check-run can fail.
// RUN: not %check-run --build 'opencl -O2' %s 2>&1 | FileCheck %s
// transfer-limit: 8
#include <stdio.h>
#include <stdlib.h>

int a[64];

int main(void) {
  // CHECK: error: [opencl -O2] wrong output on line 1: got '1.001', wanted '1.000'
  puts(getenv("PARLOOP_DEVICE") ? "1.001" : "1.000");

  // CHECK: error: [opencl -O2] check-run-finds-faults.c:[[@LINE+1]]: ran in parallel
  [[parallel]] for (int i = 0; i < 64; ++i) // expect: sequential
    a[i] = i;

  // CHECK: error: [opencl -O2] check-run-finds-faults.c:[[@LINE+1]]: never ran on opencl
  [[parallel]] for (int i = 0; i < 2; ++i) // expect: parallel
    printf("%d\n", a[i]);

  // CHECK: error: [opencl -O2] check-run-finds-faults.c:[[@LINE+1]]: stayed sequential without a message
  for (int i = 0; i < 2; ++i) // expect: any
    printf("%d\n", a[i]);

  // CHECK: error: [opencl -O2] moved {{[0-9]+}} bytes, but the limit is 8
}
