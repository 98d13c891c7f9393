// A loop that is entered or named by a jump gets no mark, and -fopenmp-simd has no threads to take.
// RUN: %check-run --build 'cpu -O2' %s
// flags: -std=c2y -fopenmp-simd
// parloop-flags: --mark=all
#include <stdio.h>

static int a[3000];

int main(int argc, char **) {
  int n = 3000 * argc, k = 5, sum = 0;
rows:
  for (int i = 0; i < n / 30; ++i)
    for (int j = 0; j < n / 100; ++j) {
      if (j == 9)
        continue rows;
      a[30 * i + j] = j;
    }
  if (argc)
    goto inside;
  for (k = 0; k < n; ++k) {
    a[k] += 1;
  inside:
    a[k] += k;
  }
  k = 7;
  if (argc)
    goto marked;
  [[parallel]] for (k = 0; k < n; ++k) { // expect: sequential
  marked:
    a[k] += 2;
  }
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i)
    sum += a[i];
  for (int i = 0; i < n; ++i) // expect: parallel
    sum += a[i] % 3;
  printf("%d\n", sum);
}
