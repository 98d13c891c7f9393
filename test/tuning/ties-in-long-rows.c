// A thread must meet its iterations in their order, also where a row is longer than the grid.
// RUN: %check-run --build 'opencl -O2' %s
#include <stdio.h>
enum { N = 8, M = 5001 };
int a[N * M];
__attribute__((noinline)) void scan(const int *a, int n, int m) {
  int best = 100, bi = -1, bj = -1;
  [[parallel]] for (int i = 0; i < n; i++) // expect: parallel
    for (int j = 0; j < m; j++)
      if (a[i * m + j] < best) best = a[i * m + j], bi = i, bj = j;
  printf("first minimum at %d,%d\n", bi, bj);
  int last = -1;
  [[parallel]] for (int i = 0; i < n; i++) // expect: parallel
    for (int j = 0; j < m; j++)
      if (a[i * m + j] == 7 || (i == 1 && j == 0)) last = i * m + j;
  printf("last match at %d\n", last);
}
int main(void) {
  for (int k = 0; k < N * M; k++) a[k] = k < M ? 7 : k < 2 * M ? 1 : 5;
  a[M - 1] = 1;
  scan(a, N, M);
}
