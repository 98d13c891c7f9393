// Valid programs for which a directive means more than its loop in order.
// RUN: env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive %check-run --build 'cpu,sequential -O2' %s
// flags: -fopenmp
// parloop-flags: --mark=openmp
#include <omp.h>
#include <stdio.h>

enum { N = 4000 };
static int a[N], b[N], group[N], calls;

static void report(int extra) {
  long sum = 0;
  for (int i = 0; i < N; ++i) {
    sum += (a[i] + 3L * b[i]) * (i % 5 + 1);
    a[i] = i % 17, b[i] = i % 7, group[i] = i / 32;
  }
  printf("%ld %d\n", sum, extra);
}

static int counted(int value) {
  ++calls;
  return value;
}

static void operands(int n) {
#pragma omp parallel for if (counted(0))
  for (int i = 0; i < n; ++i)
    a[i] = i;
#pragma omp parallel num_threads(counted(2))
  {
#pragma omp for
    for (int i = 0; i < n; ++i)
      a[i] += i;
#pragma omp for
    for (int i = 0; i < n; ++i)
      b[i] = i;
  }
#pragma omp parallel for num_threads(omp_get_max_threads()) // expect: parallel
  for (int i = 0; i < n; ++i)
    a[i] += 2;
  report(calls);
}

// One thread runs a chunk, in order.
static void chunks(int n) {
  int t = 0;
#pragma omp parallel for schedule(static, 32)
  for (int i = 0; i < n; ++i)
    a[group[i]] = a[group[i]] * 3 % 101 + i;
#pragma omp parallel for schedule(dynamic, 4) private(t)
  for (int i = 0; i < n; ++i) {
    if (i % 4 == 0)
      t = a[i];
    b[i] += t;
  }
#pragma omp parallel for schedule(dynamic, 4) private(t) // expect: parallel
  for (int i = 0; i < n; ++i) {
    if (i % 4 == 0)
      t = a[i];
    else
      t = 2;
    b[i] += t;
  }
  report(t);
}

static void regions(int n) {
  int t = 0, x = 4, *alias = &x;
#pragma omp parallel private(t)
  {
#pragma omp for schedule(static)
    for (int i = 0; i < n; ++i)
      a[i] = t = 5;
#pragma omp for schedule(static)
    for (int i = 0; i < n; ++i) {
      if (b[i] > 100)
        t = 7;
      b[i] = t;
    }
  }
#pragma omp parallel firstprivate(x)
  {
#pragma omp barrier
#pragma omp for
    for (int i = 0; i < n; ++i)
      if (i == 7)
        *alias = 11;
#pragma omp for
    for (int i = 0; i < n; ++i)
      a[i] += x;
  }
  report(x);
}

static void counters(int n) {
  int i = -1, j = -2;
#pragma omp parallel for simd
  for (i = 5; i < n - N; ++i)
    a[i] = 1;
#pragma omp parallel loop // expect: parallel
  for (i = 0; i < n; ++i)
    a[i] += 1;
  report(i);
#pragma omp parallel for // expect: parallel
  for (int row = 0; row < n / 40; ++row)
#pragma omp parallel for
    for (j = 0; j < 40; ++j)
      a[40 * row + j] = row + j;
  report(j);
}

static void targets(int n, int *p) {
#pragma omp target data map(a)
  {
    int i = -1, j = -2, step = n / N;
#pragma omp target teams distribute parallel for collapse(2) // expect: parallel
    for (i = step; i < n / 40; ++i)
      for (j = 0; j < 40; ++j)
        a[40 * i + j] = step + j;
    report(100 * i + j);
  }
#pragma omp target teams distribute parallel for map(p[0 : n])
  for (int i = 0; i < n; ++i)
    if (i == 5)
      p = b;
  report(p == b);
}

static void results(int n) {
  int any = 0, all = 1, row[4];
#pragma omp parallel for reduction(|| : any)
  for (int i = 0; i < n; ++i)
    any |= a[i];
#pragma omp parallel for reduction(&& : all) // expect: parallel
  for (int i = 0; i < n; ++i)
    all = all && a[i] < 20;
#pragma omp parallel for lastprivate(row)
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < 4; ++k)
      row[(k + b[i]) & 3] = i + k;
    a[i] = row[group[i] & 3];
  }
  report(any + 100 * all + 1000 * row[1]);
}

int main(int argc, char **) {
  int n = N * argc;
  report(0);
  operands(n);
  chunks(n);
  regions(n);
  counters(n);
  targets(n, a);
  results(n);
}
