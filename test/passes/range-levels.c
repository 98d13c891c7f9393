// The general routine takes a range of the marked loop, and the fast one of every independent
// level.
// RUN: %print-after=range-levels | FileCheck %s
void f(int *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < m; ++j) a[i * m + j] = j;
}
// CHECK-LABEL: scheduling general {
// CHECK: u64 %i_index = @task<u64>[0]
// CHECK: u64 %j_index = 0
// CHECK-LABEL: scheduling fast {
// CHECK: u64 %i_index = @task<u64>[0]
// CHECK: u64 %j_index = @task<u64>[8]
