// The kernel must add in the inspector's order if the sum gives an address.
// RUN: %check-run --build 'opencl,cpu -O2' %s
#include <stdio.h>
#include <stdlib.h>
// In any order of addition, s is 2^24 + 0..4000, and every such entry of t is 42.
__attribute__((noinline)) void look(const float *a, const int *t, int *o, int n, int m, long pitch) {
  [[parallel]] for (int i = 0; i < n; i++) { // expect: parallel
    float s = 0;
    for (int k = 0; k < m; k++) s += a[i * m + k];
    o[i] = t[((long)s - 16777216) * pitch];
  }
}
int main(void) {
  long pitch = 1000;
  int n = 5, m = 4001, o[5];
  float *a = malloc(4 * n * m);
  int *t = malloc(4 * 4100 * pitch);
  for (int k = 0; k < n * m; k++) a[k] = k % m ? 1 : 16777216;
  for (long k = 0; k < 4100; k++) t[k * pitch] = 42;
  look(a, t, o, n, m, pitch);
  printf("%d %d\n", o[0], o[4]);
}
