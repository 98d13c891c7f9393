// A visit tests its window and claims its shadow. An index read outside its window skips the
// iteration.
// RUN: %print-after=expand-visits | FileCheck %s
void f(float *y, const float *x, const int *key, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) y[key[i]] = x[i] * x[i];
}
// CHECK: kernel inspect {
// CHECK: if in_window(@windows, 2,
// CHECK-NEXT: touch({{.*}} + 1024, true)
// CHECK: break L1
// CHECK: if in_window(@windows, 3,
// CHECK-NEXT: touch({{.*}} + 1025, false)
// CHECK-NOT: break
// CHECK: report_range(@windows, @status, 3,
