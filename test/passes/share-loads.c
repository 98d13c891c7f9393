// The candidate for a maximum is loaded once, so no access depends on the row's values.
// RUN: %print-after=share-loads | FileCheck %s
void f(float *out, float **rows, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float top = 0;
    for (int j = 0; j < m; ++j)
      if (rows[i][j] > top) top = rows[i][j];
    out[i] = top;
  }
}
// CHECK: f32 %candidate = @rows[]<f32>
// CHECK-NEXT: if %candidate > %top {
// CHECK-NEXT: %top = %candidate
