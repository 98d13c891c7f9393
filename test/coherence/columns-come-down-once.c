// The host goes through a short, wide matrix column by column. That takes few copies, not one for
// each element.
// RUN: %cc -O2 %s -o %t && env PARLOOP_DEVICE=opencl PARLOOP_PROFILE=%t.json %t | FileCheck %s
// RUN: %python -c "import json, sys; profile = json.load(open(sys.argv[1])); \
// RUN:   assert sum(copy['count'] for copy in profile['copies']) < 400, profile['copies']; \
// RUN:   assert profile['bytes_to_host'] < 2 * 2 * 48 * 10000 * 4" %t.json
#include <stdio.h>

enum { Columns = 10000 };
int rows = 48, matrix[48 * Columns];

static void fill(void) {
  [[parallel]] for (int i = 0; i < rows * Columns; ++i)
    matrix[i] = i / Columns;
}

[[gnu::noinline]] static int sumOf(const int *column, int count) {
  int sum = 0;
  for (int row = 0; row < count; ++row)
    sum += column[row * Columns];
  return sum;
}

[[gnu::noinline]] static void bump(int *column, int count) {
  for (int row = 0; row < count; ++row)
    ++column[row * Columns];
}

int main(void) {
  long total = 0;
  fill();
  for (int column = 0; column < Columns; ++column)
    total += sumOf(matrix + column, rows);
  fill();
  for (int column = Columns - 1; column >= 0; --column)
    bump(matrix + column, rows);
  // CHECK: 11280000 1176
  printf("%ld %d\n", total, sumOf(matrix + 77, rows));
}
