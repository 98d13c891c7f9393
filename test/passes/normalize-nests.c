// Each spelling becomes perfect nests whose levels are its independent loops.
// RUN: %print-after=normalize-nests | FileCheck %s

// Siblings share a level, which comes out from under an ordered loop. The element stays in a
// variable.
// CHECK-LABEL: scheduling nest
// CHECK: for %i_index in 0..$count parallel 0 {
// CHECK-NEXT: for %j_index{{.*}} parallel 1 {
// CHECK: f32 %c_element = @c<f32>{{.*}} * 2.0
// CHECK-NEXT: for %k_index in {{.*}} serial {
// CHECK: %c_element = muladd(
// CHECK: @c<f32>{{.*}} = %c_element
void rows(float *c, const float *a, const float *b, int n, int m) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    for (int j = 0; j < m; ++j) c[i * m + j] *= 2;
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < m; ++j) c[i * m + j] += a[i * n + k] * b[k * m + j];
  }
}

// The level of a triangle runs over the counter's own values.
// CHECK-LABEL: scheduling nest
// CHECK: for %j_index{{.*}} in 0..$longest parallel 1 {
// CHECK: if {{.*}}%i_index <= %j_index
// CHECK: i32 %j{{[.0-9]*}} = i32(%j_index{{[.0-9]*}})
void upper(float *c, const float *a, int n) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = i; j < n; ++j) c[i * n + j] = a[i] * a[j];
}

// A distance reaches the search through a scratch array.
// CHECK-LABEL: scheduling part1
// CHECK: for %c_index{{.*}} parallel 1 {
// CHECK: @d_kept<f32>[{{.*}}] = %d
// CHECK-LABEL: scheduling part2
// CHECK: for %c_index{{.*}} serial {
// CHECK: = @d_kept<f32>
// CHECK-LABEL: scheduling nest
void nearest(int *best, const float *x, const float *centres, int n, int k, int size) {
  [[parallel]] for (int i = 0; i < n; ++i) {
    float least = 1e30f;
    int at = 0;
    for (int c = 0; c < k; ++c) {
      float d = 0;
      for (int f = 0; f < size; ++f) d += x[i * size + f] * centres[c * size + f];
      if (d < least) least = d, at = c;
    }
    best[i] = at;
  }
}

// A small array that was unrolled by hand becomes a level and a variable.
// CHECK-LABEL: scheduling nest
// CHECK: for %u_index{{.*}} in 0..8 parallel 2 {
// CHECK-NOT: @sums
// CHECK: serial {
// CHECK: %sums = muladd(
void unrolled(float *c, const float *a, const float *b, int n) {
  [[parallel]] for (int i = 0; i < n; i += 8)
    for (int j = 0; j < n; ++j) {
      float sums[8];
      for (int u = 0; u < 8; ++u) sums[u] = 0;
      for (int k = 0; k < n; ++k)
        for (int u = 0; u < 8; ++u) sums[u] += a[(i + u) * n + k] * b[j * n + k];
      for (int u = 0; u < 8; ++u) c[(i + u) * n + j] = sums[u];
    }
}

// A grid level that carries a dependence gives way to the loop inside it.
// CHECK-LABEL: scheduling nest
// CHECK: for %x_index{{.*}} parallel 1 {
// CHECK: for %t_index{{.*}} serial {
void sweep(float *a, int n, int steps, int width) {
  [[parallel]] for (int b = 0; b < n; ++b)
    for (int t = 1; t < steps; ++t)
      for (int x = 0; x < width; ++x)
        a[(b * steps + t) * width + x] = 2 * a[(b * steps + t - 1) * width + x];
}
