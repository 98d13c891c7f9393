// A plain sum may be reassociated, and is repeated in order if it is not finite.
// RUN: %print-after=reorder-sums | FileCheck %s
void f(float *y, const float *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float s = 0;
    for (int k = 0; k < m; ++k) s -= a[i * m + k];
    y[i] = s;
  }
}
// CHECK-LABEL: scheduling fast {
// CHECK: f32 %s_before = %s
// CHECK: %s = %s + -@a<f32>{{.*}} reassoc
// CHECK: if !isfinite(%s) {
// CHECK-NEXT: %s = %s_before
// CHECK: while %k < $m no_unroll {
// CHECK-NEXT: %s = %s - @a<f32>{{.*}}#0{{$}}
