// A rehearsal marks what one iteration reads and writes of a scratch array, and computes nothing.
// RUN: %print-after=build-rehearsals | FileCheck %s
// CHECK: routine rehearse {
// CHECK-NOT: @a
// CHECK: @marks<u8>[{{.*}}] = u8(max(
// CHECK: @marks<u8>[{{.*}}] = u8({{.*}} | 2)
// CHECK-NOT: @a
void f(int *a, int *work, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    for (int k = 1; k < m; ++k) work[k] = work[k - 1] * a[i];
    a[i] = work[m - 1];
  }
}
