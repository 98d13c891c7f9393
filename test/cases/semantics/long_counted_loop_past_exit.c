// An iteration after the one that exits has an inner loop with a huge count; the original never gets there.
#include <stdio.h>
#include <stdlib.h>

unsigned long steps[64], out[64];
static void report(void) { printf("%lu %lu\n", out[2], out[4]); }

int main(void) {
  for (int i = 0; i < 64; ++i)
    steps[i] = i < 3 ? 10 : i == 3 ? 0 : -1UL; // Only what precedes the zero means anything.
  atexit(report);
  [[parallel]] for (int i = 0; i < 64; ++i) { // expect: any
    if (steps[i] == 0)
      exit(0);
    unsigned long h = i, count = steps[i];
    for (unsigned long k = 0; k < count; ++k)
      h = h * h + k;
    out[i] = h;
  }
}
