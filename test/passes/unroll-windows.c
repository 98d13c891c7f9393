// A window of fixed width around a counter is unrolled, and one of unknown width is not.
// RUN: %print-after=unroll-windows | FileCheck %s
void f(int *y, const int *x, int n, int r) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    int s = 0;
    for (int k = i - 1; k <= i + 1; ++k) s += x[k];
    for (int k = i - r; k <= i + r; ++k) s ^= x[k];
    y[i] = s;
  }
}
// CHECK: i32 %k = %i - 1
// CHECK-NOT: while
// CHECK-COUNT-3: %s = %s + @x<i32>
// CHECK-NEXT: %k = %k + 1
// CHECK-NEXT: i32 %k.2 = %i - $r
// CHECK-NEXT: while %k.2 <= (%i + $r) {
