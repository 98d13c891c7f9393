// What a loop writes before it reads need not go up. What it reads first must.
// RUN: %check-run --build 'opencl -O2' %s
// transfer-limit: 393216
#include "Inputs/common.h"

#include <stdlib.h>

enum { Width = 64, Height = N / Width };
static unsigned a[N];

static void addRows(unsigned *sums, int cleared) {
  [[parallel]] for (int y = 0; y < Height; ++y) { // expect: parallel
    for (int x = 0; x < cleared; ++x)
      sums[y * Width + x] = y;
    for (int k = 0; k < 3; ++k)
      for (int x = 0; x < Width; ++x)
        sums[y * Width + x] += a[k * Width + x];
  }
}

int main(void) {
  for (int t = 0; t < 10; ++t) {
    unsigned *sums = malloc(Bytes);
    if (t == 9)
      for (int y = 0; y < Height; ++y)
        sums[y * Width + Width - 1] = y;
    addRows(sums, Width - (t == 9));
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] = mix(a[i] + sums[i]);
    free(sums);
  }
  show("result", a);
}
