// A store of another type may overwrite what an earlier iteration has still to read.
// RUN: %check-run --build 'cpu,cpu-baseline,auto -O2' %s
#include <stdio.h>
#include <stdlib.h>
// Compacts and converts a malloc'd block in place. pick[i] >= i, so each int is read before a float replaces it.
__attribute__((noinline)) void compact(float *out, const int *in, const int *pick, int n) {
  [[parallel]] for (int i = 0; i < n; i++) out[i] = in[pick[i]]; // expect: sequential
}
int main(void) {
  int n = 400000, *pick = malloc(4 * n);
  void *block = malloc(8 * n);
  for (int i = 0; i < 2 * n; i++) ((int *)block)[i] = i % 1000 + 1;
  for (int i = 0; i < n; i++) pick[i] = 2 * i;
  compact(block, block, pick, n);
  long wrong = 0;
  for (int i = 0; i < n; i++) wrong += ((float *)block)[i] != 2 * i % 1000 + 1;
  printf("%ld wrong\n", wrong);
}
