// The inspector visits every address, but loads only the indices.
// RUN: %print-after=slice-inspector | FileCheck %s
void f(float *y, const float *x, const int *key, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) y[key[i]] = x[i] * x[i];
}
// CHECK: visit read @x<f32>
// CHECK-NOT: = @x<f32>
// CHECK: visit read @key<i32>
// CHECK-NEXT: i32 %key_value = @key<i32>
// CHECK-NEXT: [[OFFSET:%offset.*]] = i64(%key_value) * 4
// CHECK-NEXT: visit write @y<f32>{{.}}[[OFFSET]]]#3
// CHECK-NEXT: }
