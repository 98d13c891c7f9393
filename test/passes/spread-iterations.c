// A thread takes several iterations with wide accesses, and a group keeps its own bins.
// RUN: %print-after=spread-iterations | FileCheck %s
void f(int *y, const int *x, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) y[i] = 2 * x[i];
  [[parallel]] for (int i = 0; i < n; ++i) ++y[x[i]];
}
// CHECK: scheduling wide {
// CHECK: @x_part<i32>[0] = @x<i32>{{.*}} lanes 4
// CHECK: @y<i32>{{.*}} = @y_part<i32>[0] lanes 4
// CHECK: after spread-iterations
// CHECK: group @y_in_group size 16384
// CHECK: barrier group_memory
// CHECK: atomic add @y_in_group<i32>[%offset], 1
// CHECK: barrier group_memory
// CHECK: atomic add @y<i32>{{.*}}, @y_in_group<i32>
