// The routines have no exits, since the probes have tested those.
// RUN: %print-after=choose-levels | FileCheck %s
void abort(void);
void f(int *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    if (a[i] < 0) abort();
    a[i] = 1;
  }
}
// CHECK-LABEL: scheduling general {
// CHECK-NOT: exit
// CHECK: @a<i32>[i64(%i) * 4]#1 = 1
// CHECK-LABEL: scheduling fast {
// CHECK-NOT: exit
// CHECK: @a<i32>[i64(%i) * 4]#1 = 1
