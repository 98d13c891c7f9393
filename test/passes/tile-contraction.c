// A matrix product is staged through group memory, and read from there with wide loads.
// RUN: %print-after=tile-contraction | FileCheck %s
void f(float *c, const float *a, const float *b, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float s = 0;
      for (int k = 0; k < n; ++k) s += a[i * n + k] * b[k * n + j];
      c[i * n + j] = s;
    }
}
// CHECK: scheduling tiles128 {
// CHECK-DAG: group @a_staged
// CHECK-DAG: group @b_staged
// CHECK: @a_next<f32>{{.*}} = @a<f32>
// CHECK: @a_staged<f32>{{.*}} = @a_next<f32>
// CHECK: barrier group_memory
// CHECK: @a_mine<f32>[0] = @a_staged<f32>{{.*}} lanes 4
// CHECK: @b_mine<f32>[0] = @b_staged<f32>{{.*}} lanes 4
// CHECK: muladd(%a{{.*}}, %b{{.*}}, %s
// CHECK: barrier all_memory
// CHECK: @c<f32>{{.*}} =
// CHECK: scheduling tiles64 {
// CHECK: scheduling tiles32 {
