// Unless the program gives rand a buffer, its state is the C library's own.
// RUN: %check-run --build 'opencl -O0' --build 'opencl -O2' %s
// transfer-limit: 140000
#include "Inputs/common.h"

#include <stdlib.h>

static unsigned a[N];

int main(void) {
  for (int step = 0; step < 20; ++step) {
    unsigned noise = 0;
    for (int i = 0; i <= step; ++i)
      noise += rand();
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] = mix(a[i] + i + noise);
  }
  show("result", a);
}
