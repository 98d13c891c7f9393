// A weight that is not finite makes `cpu` repeat its chunks in order. After a pause or before a
// handover, it repeats only those that it has not yet added to the bins.
// RUN: %check-run --build 'cpu,random -O2' %s
#include <math.h>
#include <stdio.h>

enum { ITEMS = 200000, BINS = 16 };
static double weights[ITEMS], bins[BINS];

int main(void) {
  for (int i = 0; i < ITEMS; ++i)
    weights[i] = i % 5000 == 0 ? INFINITY : 1;
  for (int call = 0; call < 40; ++call) {
    bins[0] = bins[8] = 0;
    [[parallel]] for (int i = 0; i < ITEMS; ++i) // expect: parallel
      bins[i & (BINS - 1)] += weights[i];
  }
  printf("%.0f %.0f %g\n", bins[1], bins[15], bins[8]);
}
