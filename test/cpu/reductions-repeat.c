// A sum has the same bits however many threads share it.
// RUN: %cc -O2 --require-parallel %s -o %t
// RUN: env PARLOOP_DEVICE=cpu %t > %t.first
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=1 %t | diff - %t.first
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=7 %t | diff - %t.first
// RUN: uniq %t.first | count 1
//
// They do depend on the order.
// RUN: env PARLOOP_DEVICE=sequential %t | not diff - %t.first
#include <stdio.h>

static float values[300007];

int main(void) {
  for (int i = 0; i < 300007; ++i)
    values[i] = 1.0F / (1 + i % 977);
  for (int run = 0; run < 50; ++run) {
    float sum = 0;
    [[parallel]] for (int i = 0; i < 300007; ++i)
      sum += values[i];
    printf("%a\n", sum);
  }
}
