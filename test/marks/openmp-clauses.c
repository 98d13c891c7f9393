// Each clause keeps its meaning, whether or not the loop can be taken from OpenMP.
// RUN: env OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive \
// RUN:   %check-run --build 'cpu,opencl,sequential,cpu-verify -O2' --build 'cpu -O0 -g' %s
// flags: -fopenmp
// parloop-flags: --mark=openmp
#include <omp.h>
#include <stdio.h>

enum { N = 900 };
static int a[N], b[N], bins[8];
static int own;
#pragma omp threadprivate(own)

static void report(int extra) {
  long sum = 0;
  for (int i = 0; i < N; ++i)
    sum += (a[i] + 3L * b[i]) * (i % 5 + 1);
  printf("%ld %d %d\n", sum, bins[1] + 100 * bins[6], extra);
}

static void privates(int first) {
  int i = -1, j = -2, t = -3, row[4], seed[2] = {5, 6}, last = 0;
#pragma omp parallel for private(t, row) firstprivate(seed, first) collapse(2) // expect: parallel
  for (i = first; i < 30; ++i)
    for (j = 0; j < 30; ++j) {
      seed[0] = i;
      for (t = 0; t < 4; ++t)
        row[t] = seed[t & 1] * t;
      a[30 * i + j] = row[j % 4];
    }
  report(i + 10 * j + 100 * t + 1000 * seed[0]);
#pragma omp parallel for lastprivate(i, last) schedule(static, 7) // expect: parallel
  for (i = N - 1; i >= first; i -= 2)
    b[i] = last = a[i] + i;
  report(i + 10 * last);
}

static void reductions(int *hits) {
  int sum = 7, least = 1000, count = 1, scaled = 3;
#pragma omp parallel for simd reduction(+ : sum, count) reduction(min : least) // expect: parallel
  for (int i = 0; i < N; ++i) {
    sum += a[i];
    ++count;
    if (b[i] - i < least)
      least = b[i] - i;
  }
  report(sum + least + count);
#pragma omp parallel for reduction(+ : hits[:8]) // expect: parallel
  for (int i = 0; i < N; ++i)
    hits[a[i] & 7] += 2;
  // Each thread's copy starts as 0.
#pragma omp parallel for reduction(+ : scaled)
  for (int i = 0; i < N; ++i)
    scaled *= a[i] | 1;
  report(scaled);
}

static void synchronized(void) {
  int best = -1, where = 0;
#pragma omp parallel for // expect: parallel
  for (int i = 0; i < N; ++i) {
#pragma omp atomic
    bins[b[i] & 7] += 1;
  }
#pragma omp parallel for // expect: parallel
  for (int i = 0; i < N; ++i) {
#pragma omp critical
    {
      bins[a[i] & 7] += 1;
      if (b[i] > best)
        best = b[i], where = i;
    }
  }
  report(where);
}

// These are right only on one thread, or with a variable for each.
static void kept(int threads) {
  for (int i = 0; i < N; ++i)
    b[i] = i / 2;
#pragma omp parallel for if (threads > 1)
  for (int i = 0; i < N; ++i)
    a[b[i]] = a[b[i]] * 3 % 101 + i;
#pragma omp parallel for num_threads(threads)
  for (int i = 0; i < N; ++i)
    a[b[i]] = a[b[i]] * 3 % 101 + i;
#pragma omp parallel for schedule(static, 1)
  for (int i = 0; i < N; ++i)
    b[i] = omp_get_thread_num() + own++;
  report(own);
}

static void regions(int n) {
  int t = 0;
#pragma omp parallel private(t) firstprivate(n)
  {
    int k;
#pragma omp for nowait // expect: parallel
    for (k = 0; k < n; ++k)
      a[k] = t = k % 11;
#pragma omp barrier
    if (n > 10 && a[1] == 1) {
#pragma omp for // expect: parallel
      for (k = 1; k < n; ++k) {
        t = a[k - 1];
        b[k] = t * t;
      }
    }
  }
  // A thread takes its own sum from one loop to the next.
#pragma omp parallel firstprivate(t)
  {
#pragma omp for schedule(static)
    for (int k = 0; k < n; ++k)
      t += a[k];
#pragma omp for schedule(static)
    for (int k = 0; k < n; ++k)
      b[k] += t;
  }
#pragma omp target teams distribute parallel for map(tofrom : a) if (n > 10) // expect: parallel
  for (int i = 0; i < n; ++i) {
    t = b[i];
    a[i] += t;
  }
#pragma omp target map(tofrom : b)
#pragma omp teams loop // expect: parallel
  for (int i = 0; i < n; ++i)
    b[i] -= a[i];
  report(t);
}

int main(int argc, char **) {
  privates(argc - 1);
  reductions(bins);
  synchronized();
  kept(argc);
  regions(N * argc);
}
