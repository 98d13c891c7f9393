// An element that an inner loop accumulates into is kept in a variable, if the loop runs at all.
// RUN: %print-after=promote-elements | FileCheck %s
void f(float *y, const float *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int k = 0; k < m; ++k) y[i] += a[i * m + k];
}
// CHECK: f32 %y_element = ($count.2 != 0) ? @y<f32>
// CHECK-NEXT: for %k_index
// CHECK: %y_element = %y_element + @a<f32>
// CHECK: if $count.2 != 0 {
// CHECK-NEXT: @y<f32>{{.*}} = %y_element
