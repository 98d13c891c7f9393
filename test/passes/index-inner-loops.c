// A counted inner loop becomes a serial For, which the tuners may share out.
// RUN: %print-after=index-inner-loops | FileCheck %s
void f(float *y, const float *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int k = 0; k < m; ++k) y[i] += a[i * m + k];
}
// CHECK: for %i_index in 0..$count parallel 0 {
// CHECK: for %k_index in 0..$count.2 serial {
// CHECK-NEXT: i32 %k = i32(%k_index)
