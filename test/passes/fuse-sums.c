// Only a multiply-add that feeds a plain sum is fused.
// RUN: %print-after=fuse-sums | FileCheck %s
void f(float *y, const float *a, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float sum = 0, x = 1;
    for (int k = 0; k < m; ++k) sum += a[k] * a[k], x += a[k] * x;
    y[i] = sum + x;
  }
}
// CHECK: %sum = muladd(@a<f32>[i64(%k) * 4], @a<f32>[i64(%k) * 4], %sum)
// CHECK-NEXT: %x = %x + (@a<f32>[i64(%k) * 4] * %x)
