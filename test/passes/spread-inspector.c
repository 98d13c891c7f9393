// Rows behind pointers are inspected by as many threads as will later run them.
// RUN: %print-after=spread-inspector | FileCheck %s
void f(float **out, float **in, int n, int m) {
  [[parallel]] for (int p = 0; p < n; ++p)
    for (int c = 0; c < 3; ++c)
      for (int x = 0; x < m; ++x) out[p][c * m + x] = in[p][c * m + x] * c;
}
// CHECK: scheduling inspect_nest {
// CHECK: for %p_index in {{.*}} threads 1 {
// CHECK-NEXT: for %x_index{{.*}} threads 0 {
