// A stored integer is used without loading it again. A float is not, in a loop without exits.
// RUN: %print-after=forward-stores | FileCheck %s
void f(int *k, float *x, float *y, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    k[i] = 2 * i;
    x[i] = k[i];
    y[i] = x[i];
  }
}
// CHECK: i32 %k_value = 2 * %i
// CHECK-NEXT: @k<i32>[i64(%i) * 4] = %k_value
// CHECK-NEXT: @x<f32>[i64(%i) * 4] = f32(%k_value)
// CHECK-NEXT: @y<f32>[i64(%i) * 4] = @x<f32>[i64(%i) * 4]
