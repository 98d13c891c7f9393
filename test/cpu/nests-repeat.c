// Sums that round have the same bits however the tiles fall among the threads.
// REQUIRES: x86-64
// RUN: %cc -O1 --targets=cpu %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=1 %t > %t.one
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=7 PARLOOP_LOG=launches %t 2> %t.log | diff - %t.one
// RUN: FileCheck %s < %t.log
#include "Inputs/fenced.h"

static float product(int n, const float *a, float *c) {
  float total = 0;
  // CHECK: nests-repeat.c:[[@LINE+1]]: launch: cpu {{.*}} tiles on 7 threads
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < n; ++k)
        sum += a[i * n + k] / 7 * a[k * n + j];
      c[i * n + j] = sum;
      total += sum;
    }
  return total;
}

static void column_sums(int m, int n, const float *a, float *sums) {
  // CHECK: nests-repeat.c:[[@LINE+1]]: launch: cpu {{.*}} tiles on 7 threads
  [[parallel]] for (int j = 0; j < n; ++j)
    for (int i = 0; i < m; ++i)
      sums[j] += a[i * n + j] / 3;
}

// The marked loop has one iteration, and the levels inside it are shared out.
static void planes(int count, int n, const float *in, float *out) {
  // CHECK: nests-repeat.c:[[@LINE+1]]: launch: cpu {{.*}} tiles on 7 threads
  [[parallel]] for (int p = 0; p < count; ++p)
    for (int c = 0; c < 3; ++c)
      for (int i = 0; i < n; ++i)
        out[(p * 3 + c) * n + i] = in[(p * 3 + c) * n + i] / (c + 3);
}

// One thread would gain nothing from the inner levels, but must add up in the same way.
static void dots(int count, int n, int length, const float *a, float *out) {
  // CHECK: nests-repeat.c:[[@LINE+1]]: launch: cpu {{.*}} tiles on 7 threads
  [[parallel]] for (int p = 0; p < count; ++p)
    for (int c = 0; c < 3; ++c)
      for (int j = 0; j < n - p; ++j) {
        float sum = 0;
        for (int k = 0; k < length; ++k)
          sum += a[((p * 3 + c) * n + j) * length + k] / 7 * a[k];
        out[(p * 3 + c) * n + j] = sum;
      }
}

int main(void) {
  enum { N = 501 };
  ARRAY(float, a, N * N);
  ARRAY(float, c, N * N);
  printf("%a\n", product(N, a, c));
  PRINT(c);
  column_sums(N / 3, N * 3, a, c);
  PRINT(c);
  planes(1, N * N / 3, a, c);
  PRINT(c);
  dots(3, 100, 250, a, c);
  PRINT(c);
}
