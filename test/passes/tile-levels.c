// The level with unit strides goes innermost.
// RUN: %print-after=tile-levels | FileCheck %s
void f(float *b, const float *a, int n) {
  [[parallel]] for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i) b[i * n + j] = 2 * a[i * n + j];
}
// CHECK: scheduling fast {
// CHECK-NEXT: for %i_index
// CHECK-NEXT: for %j_index
