// `auto` never moves a sum between the original loop and `cpu`, which round differently.
// RUN: %cc -O2 %s -o %t && env CUDA_VISIBLE_DEVICES= %t | FileCheck %s
// CHECK: 0 calls differ
#include <stdio.h>

static float terms[1 << 16];

static float total(int count) {
  float sum = 0;
  [[parallel]] for (int i = 0; i < count; ++i)
    sum += terms[i] * terms[i];
  return sum;
}

int main(void) {
  for (int i = 0; i < 1 << 16; ++i)
    terms[i] = 0.1F * (i % 97);
  int different = 0;
  for (int count = 100; count < 1 << 16; count += count / 2) {
    float first = total(count);
    for (int call = 0; call < 2000; ++call)
      different += total(count) != first;
  }
  printf("%d calls differ\n", different);
}
