// The iterations that share a word become one, which needs no atomics.
// RUN: %print-after=group-bits | FileCheck %s
void f(unsigned *words, const float *x, unsigned n) {
  [[parallel]] for (unsigned i = 0; i < n; ++i)
    words[i / 32] |= (x[i] > 0) << i % 32;
}
// CHECK: for %word in 0..$words{{.*}} parallel 0
// CHECK: while %bit < 32
// CHECK: @words<u32>[i64(%word) * 4] = @words<u32>[i64(%word) * 4] |
