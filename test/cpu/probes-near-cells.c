// A read whose unknown subscript might take it to a written variable needs no more than a probe.
// REQUIRES: x86-64
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=3 PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
// CHECK: launch: cpu (avx
// CHECK: 877 99
#include <stdio.h>
#include <stdlib.h>

// So large that an `int` subscript could reach any address.
typedef struct {
  long offset;
  int next;
  char rest[1 << 17];
} Box;

double last;

[[gnu::noinline]] void add(const Box *boxes, double *out, const double *in, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < 100; ++j) {
      last = in[boxes[boxes[i].next].offset + j];
      out[boxes[i].offset + j] += last;
    }
}

int main(void) {
  enum { N = 64 };
  Box *boxes = calloc(N, sizeof *boxes);
  double *out = calloc(N * 100, sizeof *out), *in = calloc(N * 100, sizeof *in);
  for (int i = 0; i < N; ++i)
    boxes[i].offset = i * 100, boxes[i].next = (i + 1) % N;
  for (int i = 0; i < N * 100; ++i)
    in[i] = i;
  add(boxes, out, in, N);
  printf("%g %g\n", out[777], last);
}
