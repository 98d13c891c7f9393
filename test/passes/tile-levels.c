// The levels of a matrix product move inside its sum, which gets a place for each lane.
// RUN: %print-after=tile-levels | FileCheck %s
void f(float *c, const float *a, const float *b, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) {
      float s = 0;
      for (int k = 0; k < n; ++k) s += a[i * n + k] * b[k * n + j];
      c[i * n + j] = s;
    }
}
// CHECK: scheduling fast {
// CHECK-NEXT: private @s size 8192
// CHECK: while %k < $n {
// CHECK-NEXT: for %i_index
// CHECK-NEXT: for %j_index
// CHECK-NEXT: %s = @s<f32>
// CHECK-NEXT: %s = muladd(
// CHECK-NEXT: @s<f32>{{.*}} = %s
