// Contractions in panels, at sizes that leave ragged tiles and several blocks of the depth.
// RUN: %check-run --build 'cpu,cpu-avx2,auto -O2' %s
// RUN: %cc -fsyntax-only --print-after=schedule-nests %s | FileCheck %s
#include "Inputs/fenced.h"

// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void scaled(int m, int n, int depth, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < m; ++i) // expect: parallel
    for (int j = 0; j < n; ++j) {
      float sum = 1;
      for (int k = 0; k < depth; ++k)
        sum += 2 * a[i * depth + k] * b[k * n + j];
      c[i * n + j] = sum > 0 ? sum + c[i * n + j] : i - j;
    }
}

// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void transposed(size_t m, size_t n, size_t depth, const float *a, const float *b, double *c) {
  [[parallel]] for (size_t j = 0; j < n; ++j) // expect: parallel
    for (size_t i = 0; i < m; ++i)
      for (size_t k = 0; k < depth; ++k)
        c[i * n + j] -= (double)a[k * m + i] * b[j * depth + k];
}

// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void batches(int count, int m, int n, const signed char *a, const signed char *b, int *c) {
  [[parallel]] for (int item = 0; item < count; ++item) // expect: parallel
    for (int i = 0; i < m; ++i)
      for (int j = n - 1; j >= 0; --j) {
        int sum = 0, largest = -99;
        for (int k = 0; k < m; ++k) {
          int term = a[(item * m + i) * m + k] * b[(item * m + k) * n + j];
          sum += term;
          if (term > largest)
            largest = term;
        }
        c[(item * m + i) * n + j] = sum * 32 + largest;
      }
}

// Rows beyond `rows` do not exist.
// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void some(int rows, int n, int depth, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < rows + 20; ++i) // expect: parallel
    for (int j = 0; j < n; ++j)
      if (i < rows && j <= 3 * i) {
        float sum = 1;
        for (int k = 0; k < depth; ++k)
          sum += a[i * depth + k] * b[k * n + j];
        c[i * n + j] = sum;
      }
}

// Row i has i + 1 terms.
// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void causal(int m, int n, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < m; ++i) // expect: parallel
    for (int j = 0; j < n; ++j) {
      float sum = 1;
      for (int k = 0; k <= i; ++k)
        sum += a[i * m + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

// The terms beyond `depth` do not exist, on either side.
// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void shifted(int m, int n, int depth, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < m; ++i) // expect: parallel
    for (int j = 0; j < n; ++j) {
      float sum = 1;
      for (int k = 0; k < depth + 9; ++k)
        if (k + j % 5 < depth)
          sum += a[i * depth + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

// CHECK: contractions.c:[[@LINE+4]] after schedule-nests{{$}}
// CHECK: = @of_column
static void layer(int outs, int ins, int height, int width, const float *in, const float *weights,
                  float *out) {
  [[parallel]] for (int o = 0; o < outs; ++o) // expect: parallel
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < width; ++x) {
        float sum = 1;
        for (int c = 0; c < ins; ++c)
          for (int dy = -1; dy <= 1; ++dy) {
            if (y + dy < 0 || y + dy >= height)
              continue;
            for (int dx = -1; dx <= 1; ++dx)
              if (x + dx >= 0 && x + dx < width)
                sum += in[(c * height + y + dy) * width + x + dx] *
                       weights[((o * ins + c) * 3 + dy + 1) * 3 + dx + 1];
          }
        out[(o * height + y) * width + x] = sum;
      }
}

// CHECK: contractions.c:[[@LINE+4]] after schedule-nests{{$}}
// CHECK: = @of_column
static double distances(int m, int n, int depth, const float *a, const float *b) {
  double total = 0;
  [[parallel]] for (int i = 0; i < m; ++i) // expect: parallel
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < depth; ++k) {
        float gap = a[i * depth + k] - b[j * depth + k];
        sum += gap * gap;
      }
      total += sum;
    }
  return total;
}

// The last column repeats outwards.
// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void clamped(int m, int n, int depth, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < m; ++i) // expect: parallel
    for (int j = 0; j < n; ++j) {
      float sum = 1;
      for (int k = 0; k < depth; ++k) {
        int at = j + k % 3;
        if (at >= n)
          at = n - 1;
        sum += a[i * depth + k] * b[k * n + at];
      }
      c[i * n + j] = sum;
    }
}

// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void by_rows(int m, int n, int depth, const float *a, const float *b, float *c) {
  [[parallel]] for (int i = 0; i < m; ++i) { // expect: parallel
    for (int j = 0; j < n; ++j)
      c[i * n + j] = i + 1;
    for (int k = 0; k < depth; ++k)
      for (int j = 0; j < n; ++j)
        c[i * n + j] += a[i * depth + k] * b[k * n + j];
  }
}

// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void upper(int m, int depth, const float *a, float *c) {
  [[parallel]] for (int i = 0; i < m; ++i) // expect: parallel
    for (int j = i; j < m; ++j) {
      float sum = 1;
      for (int k = 0; k < depth; ++k)
        sum += a[k * m + i] * a[k * m + j];
      c[i * m + j] = sum;
    }
}

// The second product needs all of the first's row.
// CHECK: contractions.c:[[@LINE+6]] after schedule-nests{{$}}
// CHECK: = @of_column
// CHECK: == 1 {
// CHECK: = @of_column
static void two(int m, int n, int depth, const float *a, const float *b, float *c, float *d) {
  // A row of `d` is as long as one of `a`.
  [[parallel]] for (int i = 0; i < m; ++i) { // expect: parallel
    for (int j = 0; j < n; ++j) {
      float sum = 1;
      for (int k = 0; k < depth; ++k)
        sum += a[i * depth + k] * b[k * n + j];
      c[i * n + j] = (int)sum % 5;
    }
    for (int k = 0; k < depth; ++k) {
      float sum = 1;
      for (int j = 0; j < n; ++j)
        sum += c[i * n + j] * b[k * n + j];
      d[i * depth + k] = sum;
    }
  }
}

// CHECK: contractions.c:[[@LINE+3]] after schedule-nests{{$}}
// CHECK: = @of_column
static void behind_pointers(int n, float **a, float **b, float **c) {
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    for (int j = 0; j < n; ++j) {
      float sum = 1;
      for (int k = 0; k < n; ++k)
        sum += a[i][k] * b[k][j];
      c[i][j] = (int)sum % 5;
    }
}

static void rows_behind_pointers(void) {
  enum { N = 41 };
  ARRAY(float, all, 3 * N * N);
  static float *rows[3][N];
  for (int i = 0; i < 3 * N; ++i)
    rows[i / N][i * 7 % N] = all + i * N;
  behind_pointers(N, rows[0], rows[1], rows[2]);
  PRINT(all);
  // Each row is then read while it is overwritten.
  behind_pointers(N, rows[0], rows[1], rows[0]);
  PRINT(all);
}

int main(void) {
  rows_behind_pointers();
  const int shapes[][3] = {{1, 1, 1},    {1, 70, 9},  {13, 33, 257}, {501, 19, 5},
                           {25, 790, 30}, {40, 40, 0}, {40, 0, 5},    {270, 35, 520},
                           {2, 1100, 45}};
  for (int s = 0; s < 9; ++s) {
    int m = shapes[s][0], n = shapes[s][1], depth = shapes[s][2];
    ARRAY(float, a, m * depth);
    ARRAY(float, b, depth * n);
    ARRAY(float, c, m * n);
    ARRAY(double, wide, m * n);
    ARRAY(float, square, m * m);
    ARRAY(float, tall, m * n);
    ARRAY(signed char, x, 3 * m * m);
    ARRAY(signed char, y, 3 * m * n);
    ARRAY(int, z, 3 * m * n);
    scaled(m, n, depth, a, b, c);
    PRINT(c);
    transposed(m, n, depth, a, b, wide);
    PRINT(wide);
    batches(3, m, n, x, y, z);
    PRINT(z);
    some(m, n, depth, a, b, c);
    PRINT(c);
    causal(m, n, square, tall, c);
    PRINT(c);
    shifted(m, n, depth, a, b, c);
    PRINT(c);
    clamped(m, n, depth, a, b, c);
    PRINT(c);
    by_rows(m, n, depth, a, b, c);
    PRINT(c);
    upper(m, depth, a, square);
    PRINT(square);
    ARRAY(float, d, m * depth);
    two(m, n, depth, a, b, c, d);
    PRINT(d);
    printf("%.0f\n", distances(m, n, depth, a, b));
  }
  for (int side = 1; side < 40; side += 12) {
    ARRAY(float, in, 31 * side * (side + 2));
    ARRAY(float, weights, 14 * 31 * 9);
    ARRAY(float, out, 14 * side * (side + 2));
    layer(14, 31, side, side + 2, in, weights, out);
    PRINT(out);
  }
}
