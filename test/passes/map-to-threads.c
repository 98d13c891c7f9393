// The innermost level gets dimension 0, the marked loop takes a range, and an exit raises a stop.
// RUN: %print-after=map-to-threads | FileCheck %s
void abort(void);
void f(int *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j)
      if (a[i * m + j] < 0) abort();
}
// CHECK: L1: block {
// CHECK-NEXT: for %i_index in @from..@to threads 1 {
// CHECK: for %j_index in 0..$count threads 0 {
// CHECK: raise_stop(@status, 5)
// CHECK-NEXT: break L1
