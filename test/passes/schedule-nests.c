// A strip of iterations shares each load of the inner loop, before which each lane reads its own.
// RUN: %print-after=schedule-nests | FileCheck %s
void f(float *force, const float *x, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int j = 0; j < n; ++j) sum += x[2 * j + 1] / (x[2 * j] - x[2 * i]);
    force[i] = sum;
  }
}
// CHECK: scheduling widest_nests {
// CHECK: while %lane < {{32|64}} no_unroll {
// CHECK: f32 [[OWN:%x[.0-9]*]] = {{.*}} ? @x<f32>[{{.*}}%i_index
// CHECK: while %j_index
// CHECK-NEXT: %sum = {{.*}} - [[OWN]])

// Along a row, the inner loop has the better vectors.
// CHECK: schedule-nests.c:[[@LINE+2]] after schedule-nests (unchanged)
void g(float *y, const float *a, const float *x, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float sum = 0;
    for (int j = 0; j < n; ++j) sum += a[i * n + j] * x[j];
    y[i] = sum;
  }
}
