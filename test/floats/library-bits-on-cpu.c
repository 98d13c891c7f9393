// On `cpu`, maths has the original loop's bits in every routine, lane and tail.
// RUN: %check-run --build 'cpu,cpu-avx2,cpu-baseline,auto -O2' %s
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 100003 };
static float x[N], y[N];

int main(void) {
  for (int i = 0; i < N; ++i)
    x[i] = 0.1f + i * 1e-4f;
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    y[i] = logf(x[i]) * sinf(x[i]) + powf(x[i], 2) * powf(x[i], -1) + powf(8, -x[i]) + lgammaf(x[i]);
  unsigned digest = 0, bits;
  for (int i = 0; i < N; ++i)
    memcpy(&bits, &y[i], sizeof bits), digest = digest * 31 + bits;
  printf("%u\n", digest);
}
