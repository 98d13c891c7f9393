// An inner loop becomes a grid level unless it carries a variable.
// RUN: %print-after=join-inner-loops | FileCheck %s
void f(int *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) a[i * m + j] = j;
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0, x = 1; j < m; ++j) a[i * m + j] = x *= 3;
}
// CHECK: for %i_index in 0..$count parallel 0 {
// CHECK: for %j_index in 0..$count.2 parallel 1 {
// CHECK: after join-inner-loops
// CHECK-NOT: parallel 1
// CHECK: while %j < $m {
