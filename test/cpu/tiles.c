// Nests that are reordered, at sizes that leave ragged tiles. Integers keep every result exact.
// RUN: %check-run --build 'cpu,cpu-avx2,cpu-baseline,auto -O2' %s
//
// The tiled form runs only where the arrays are apart.
// RUN: %cc -O0 %s -o %t && env PARLOOP_DEVICE=cpu PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
#include <stdio.h>

static void product(int rows, int columns, int depth, const int *a, const int *b, int *c) {
  [[parallel]] for (int i = 0; i < rows; ++i) // expect: parallel
    for (int j = 0; j < columns; ++j) {
      int sum = i - j, largest = 0;
      for (int k = 0; k < depth; ++k) {
        int term = a[i * depth + k] * b[k * columns + j];
        sum += term;
        if (term > largest)
          largest = term;
      }
      c[i * columns + j] = sum + largest;
    }
}

static void add_columns(int rows, int columns, const int *a, int *sums) {
  [[parallel]] for (int j = columns - 1; j >= 0; --j) // expect: parallel
    for (int i = 0; i < rows; ++i)
      sums[j] += a[i * columns + j];
}

static void transpose(int rows, int columns, const int *in, int *out) {
  [[parallel]] for (int i = 0; i < rows; ++i) // expect: parallel
    for (int j = 0; j < columns; ++j)
      out[j * rows + i] = in[i * columns + j];
}

static void by_columns(int rows, int columns, const int *in, int *out) {
  // CHECK: tiles.c:[[@LINE+2]]: launch: cpu
  // CHECK: tiles.c:[[@LINE+1]]: launch: cpu (baseline)
  [[parallel]] for (int j = 0; j < columns; ++j) // expect: parallel
    for (int i = 0; i < rows; ++i)
      out[i * columns + j] = in[i * columns + j] % 5 + i;
}

static void print(const int *values, int count) {
  unsigned checksum = 0;
  for (int i = 0; i < count; ++i)
    checksum = checksum * 31 + values[i];
  printf("%u\n", checksum);
}

int main(void) {
  enum { MOST = 1 << 16 };
  static int a[MOST], b[MOST], c[MOST];
  for (int i = 0; i < MOST; ++i)
    a[i] = i % 13 - 6, b[i] = i % 7 - 3;
  const int shapes[][3] = {{1, 1, 1}, {19, 531, 37}, {531, 19, 0}, {2, 2100, 9}, {40, 0, 5}};
  for (int s = 0; s < 5; ++s) {
    int rows = shapes[s][0], columns = shapes[s][1];
    product(rows, columns, shapes[s][2], a, b, c), print(c, MOST);
    add_columns(rows, columns, a, c), print(c, MOST);
    transpose(rows, columns, a, c), print(c, MOST);
    by_columns(rows, columns, a, c), print(c, MOST);
    by_columns(rows, columns, c, c), print(c, MOST);
  }
}
