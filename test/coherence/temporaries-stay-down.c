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

static void choose(unsigned *chosen) {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    if (a[i] % 3 == 0)
      chosen[i] = 1;
    else if (i % 5 > 2)
      chosen[i] = a[i];
    else
      chosen[i] = mix(a[i]);
  }
}

/// One member and one branch read first.
static void keepSome(void) {
  static struct {
    unsigned x, y, z;
  } points[Width];
  for (int i = 0; i < Width; ++i)
    points[i].y = points[i].z = i;
  [[parallel]] for (int i = 0; i < Width; ++i) { // expect: parallel
    points[i].x = i;
    points[i].y += a[i];
    if (a[i] % 2 == 0)
      points[i].z = 1;
    else
      points[i].z += points[i].y;
  }
  for (int i = 0; i < Width; ++i)
    a[i] += points[i].x + points[i].y + points[i].z;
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
    sums = malloc(Bytes);
    choose(sums);
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] += sums[i];
    free(sums);
  }
  keepSome();
  show("result", a);
}
