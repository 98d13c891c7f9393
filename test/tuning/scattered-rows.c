// Rows in several runs of pages need the page table, and still get threads for their columns. These
// are looked up by number, so the loop has no flat form.
// RUN: %check-run --build 'opencl,oclgrind -O2' %s
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_TUNING=always PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
#include <stdio.h>
#include <stdlib.h>

// CHECK: kernel update_{{[0-9]+}}_inspect_nest
// CHECK: kernel update_{{[0-9]+}}_paged
static void update(int N, int Depth, float **C, float **A, const int *Numbers) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J <= I; ++J)
      for (int K = 0; K < Depth; ++K)
        C[I][J] += A[I][K] * A[Numbers[J]][K];
}

int main(void) {
  enum { N = 9, Depth = 7, Far = 1 << 22 };
  float *C[N], *A[N];
  int Numbers[N];
  for (int I = 0; I < N; ++I) {
    Numbers[I] = 2 * I % N;
    C[I] = calloc(Far, sizeof(float));
    A[I] = calloc(Far, sizeof(float));
    for (int K = 0; K < Depth; ++K)
      A[I][K] = (I + 2 * K) % 5;
  }
  for (int Round = 0; Round < 3; ++Round)
    update(N, Depth, C, A, Numbers);
  for (int I = 0; I < N; ++I)
    printf("%g %g\n", C[I][0], C[I][I]);
}
