// A tuned kernel that needs more local memory than every device has is left out.
// RUN: %cc -O2 -fsyntax-only --print-kernel %s | FileCheck %s --implicit-check-not=_wide
// CHECK: __kernel void few_{{[0-9]+}}(
// CHECK: __kernel void few_{{[0-9]+}}_wide(
// CHECK: __kernel void few_{{[0-9]+}}_finish(
double few(const double *a, const int *key, int *bins, int n) {
  double best = 1e300, b = 0;
  [[parallel]] for (int i = 0; i < n; ++i) {
    double x = a[i];
    ++bins[key[i] & 255];
    if (x < best)
      best = x, b = x + 1;
  }
  return best + b;
}

// CHECK: __kernel void many_{{[0-9]+}}(
// CHECK: __kernel void many_{{[0-9]+}}_finish(
double many(const double *a, const int *key, int *bins, int n) {
  double best = 1e300, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, j = 0;
  [[parallel]] for (int i = 0; i < n; ++i) {
    double x = a[i];
    ++bins[key[i] & 255];
    if (x < best)
      best = x, b = x + 1, c = x + 2, d = x + 3, e = x + 4, f = x + 5, g = x + 6, h = x + 7, j = x + 8;
  }
  return best + b + c + d + e + f + g + h + j;
}
