// A loop with constant bounds has a constant count, whatever its signs and its step. So a short sum
// is left for LLVM to unroll, and needs no guard against overflow.
// RUN: %cc -O2 -fsyntax-only --targets=cpu --print-after=number-accesses,reorder-sums %s \
// RUN:   | FileCheck %s
// RUN: %check-run --build 'cpu,opencl -O2' %s
#include <stdio.h>

enum { N = 1000, Margin = 8 };
static float in[N + 2 * Margin], out[N];
static int marks[64];

// CHECK: constant-counts.c:[[#@LINE+2]] after reorder-sums (unchanged)
static void windows(void) {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    float sum = 0;
    for (int k = -3; k <= 3; ++k)
      sum += in[Margin + i + k];
    for (long k = 2; k > -5; --k)
      sum += 2 * in[Margin + i + k];
    for (unsigned k = 0; k < 11; k += 4)
      sum += 3 * in[i + k];
    out[i] = sum;
  }
}

// CHECK: for %i_index in 0..7 parallel
// CHECK: for %i_index in 0..6 parallel
// CHECK: for %i_index in 0..4 parallel
static void counts(void) {
  int i;
  [[parallel]] for (i = -9; i <= 9; i += 3) // expect: parallel
    marks[i + 32] += 1;
  printf("%d\n", i);
  [[parallel]] for (i = 5; i > -6; i -= 2) // expect: parallel
    marks[i + 32] += 10;
  printf("%d\n", i);
  [[parallel]] for (i = -1; i >= -4; --i) // expect: parallel
    marks[i + 32] += 100;
  printf("%d\n", i);
}

// A negative start that is compared as unsigned is above the bound, so this loop never runs.
static void mixed_signs(void) {
  [[parallel]] for (int i = 0; i < 8; ++i) { // expect: parallel
    int trips = 0;
    for (int k = -3; k < 3UL; ++k)
      ++trips;
    marks[i] = trips + 1;
  }
}

int main(void) {
  for (int i = 0; i < N + 2 * Margin; ++i)
    in[i] = i * i % 101;
  windows();
  counts();
  mixed_signs();
  unsigned checksum = 0;
  for (int i = 0; i < N; ++i)
    checksum = checksum * 31 + (unsigned)out[i] + marks[i % 64];
  printf("%u\n", checksum);
}
