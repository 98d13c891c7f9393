// Loops whose iterations share a vector, though they have inner loops and part ways.
// RUN: %check-run --build 'cpu,cpu-avx2,auto -O2' %s
// RUN: %cc -fsyntax-only --print-after=schedule-nests %s | FileCheck %s
#include "Inputs/fenced.h"

#include <math.h>

// CHECK: lanes.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: %lane
static void jumps(int n, const int *seeds, int *out) {
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    unsigned x = seeds[i] + i + 9, kept = 0;
    int round, step = -1;
    for (round = 0; round < 20; ++round) {
      if (x % 7 == 3)
        continue;
      for (step = 0; x != 1 && step < 40; ++step) {
        x = x & 1 ? 3 * x + 1 : x / 2;
        if (x % 61 == 0)
          goto done;
        if (x % 5 == 0)
          continue;
        if (step == 30 || x > 5000)
          break;
        kept += x;
      }
      x += round;
    }
    kept += 1000;
  done:
    if (kept % 3)
      out[i] = kept + 7 * round + step;
  }
}

// CHECK: lanes.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: %lane
static void nearest(int n, int centres, int d, const float *points, const float *at, int *out) {
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    float least = INFINITY;
    int best = -1;
    for (int c = 0; c < centres; ++c) {
      float sum = 0;
      for (int k = 0; k < d; ++k)
        sum += (points[i * d + k] - at[c * d + k]) * (points[i * d + k] - at[c * d + k]);
      if (sum < least)
        least = sum, best = c;
    }
    out[i] = best;
  }
}

// CHECK: lanes.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: %lane
static void edges(int n, int radius, const unsigned char *in, short *out) {
  [[parallel]] for (int x = n - 1; x >= 0; --x) { // expect: parallel
    int sum = 0;
    for (int d = -radius; d <= radius; ++d) {
      int clamped = x + d;
      if (clamped < 0)
        clamped = 0;
      if (clamped >= n)
        clamped = n - 1;
      sum += in[clamped] * d + in[(x + d + 2 * n * radius) % n] + (x + d < n ? in[x] : 1);
    }
    out[x] = sum;
  }
}

// The subscript wraps in the middle of a vector.
// CHECK: lanes.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: %lane
static void narrow(int n, int taps, const float *table, float *pairs) {
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: parallel
    float sum = 0;
    for (int k = 0; k < taps; ++k)
      sum = sum / 2 + table[(unsigned char)(i + k)];
    pairs[2 * i + 1] = sum;
  }
}

// No lane takes the branch unless there is a table and a divisor.
// CHECK: lanes.c:[[@LINE+4]] after schedule-nests{{$}}
// CHECK: %lane
static double rare(int n, int least, int divisor, const float *table, const float *x) {
  double total = 0;
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    for (int j = 0; j < n; ++j)
      if (x[i] + x[j] >= least)
        total += table[7] + i / divisor + j % divisor + exp2f(x[j]) + fmodf(x[j], 3);
  return total;
}

// CHECK: lanes.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: %lane
static void own_array(int n, int m, const double *in, double *out) {
  [[parallel]] for (int x = 0; x < n; ++x) { // expect: parallel
    double seen[40];
    for (int y = 0; y < m; ++y)
      seen[y] = in[y * n + x] + (y ? seen[y - 1] : 0);
    for (int y = m - 1; y > 0; --y)
      seen[y - 1] -= seen[y] / 2;
    out[x] = seen[x % m];
  }
}

// CHECK: lanes.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: %block
static void columns(int n, int m, double *a, double *last) {
  [[parallel]] for (int x = 0; x < n; ++x) // expect: parallel
    if (x % 11 != 4) {
      double sum = 0, carried = x;
      for (int y = 0; y < m; ++y)
        sum += a[y * n + x];
      for (int y = 0; y < m; ++y)
        a[y * n + x] = carried = a[y * n + x] - sum - carried;
      last[x] = carried;
    }
}

// CHECK: lanes.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: %lane
static void counted(int n, int *bins) {
  [[parallel]] for (int i = 1; i <= n; ++i) { // expect: parallel
    int steps = 0;
    for (long x = i; x != 1; ++steps)
      x = x & 1 ? 3 * x + 1 : x >> 1;
    ++bins[steps & 15];
  }
}

int main(void) {
  const int sizes[] = {0, 1, 8, 33, 64, 301, 2111};
  for (int s = 0; s < 7; ++s) {
    int n = sizes[s];
    ARRAY(int, seeds, n);
    ARRAY(int, out, n);
    ARRAY(int, bins, 16);
    ARRAY(float, points, n * 5);
    ARRAY(float, table, 256);
    ARRAY(float, pairs, 2 * n);
    ARRAY(unsigned char, bytes, n);
    ARRAY(short, shorts, n);
    ARRAY(double, matrix, 37 * n);
    ARRAY(double, row, n);
    jumps(n, seeds, out);
    PRINT(out);
    nearest(n, 21, 5, points, table, out);
    PRINT(out);
    nearest(n, 0, 5, 0, 0, out);
    PRINT(out);
    edges(n, 6, bytes, shorts);
    PRINT(shorts);
    narrow(n, 12, table, pairs);
    PRINT(pairs);
    printf("%.4f %.4f\n", rare(n, 7, 3, table, points), rare(n, 9, 0, 0, points));
    own_array(n, 37, matrix, row);
    PRINT(row);
    columns(n, 37, matrix, row);
    PRINT(matrix);
    PRINT(row);
    counted(n, bins);
    PRINT(bins);
  }
}
