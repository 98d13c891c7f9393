// A copy of a cell that is changed and stored back becomes the cell itself.
// RUN: %print-after=remove-working-copies | FileCheck %s
int f(const int *a, int n, int m) {
  int total = 0;
  [[parallel]] for (int i = 0; i < n; ++i) {
    int copy = total;
    for (int j = 0; j < m; ++j) copy += a[j];
    total = copy;
  }
  return total;
}
// CHECK-NOT: %copy
// CHECK: while %j < $m {
// CHECK-NEXT: %total = %total + *<i32>
// CHECK-NOT: %copy
