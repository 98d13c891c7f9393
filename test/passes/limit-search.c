// A search counts what its bounds and the runtime allow. Its match and its flags become exits.
// RUN: %print-after=limit-search | FileCheck %s
int f(int *a, int n, int m) {
  int at = -1;
  [[parallel]] for (int i = 0; i < n && i < m && at < 0; ++i) if (a[i] == 7) at = i;
  return at;
}
// CHECK: after limit-search (refused)
// CHECK: after limit-search
// CHECK: trips($i < $n step 1)
// CHECK: trips($i < $m step 1)
// CHECK: while %[[STEP:.*]] < $allowed {
// CHECK-NEXT: == 7 {
// CHECK-NEXT: exit "'at' is set"
// CHECK-NOT: exit
// CHECK: %[[STEP]] = %[[STEP]] + 1
