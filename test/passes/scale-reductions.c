// A sum of floats gets a scaled-down copy, and a product an exponent.
// RUN: %print-after=scale-reductions | FileCheck %s
double f(const double *a, int n) {
  double sum = 0, product = 1;
  [[parallel]] for (int i = 0; i < n; ++i) sum += a[i], product *= a[i];
  return sum + product;
}
// CHECK: reduction add %sum scale %sum_scaled
// CHECK-NEXT: reduction mul %product scale %product_exponent
// CHECK: %sum = %sum + %term
// CHECK-NEXT: %sum_scaled = muladd(%term, 5.421010862427522e-20, %sum_scaled)
// CHECK: %product_exponent = %fits ? %product_exponent : {{.*}}frexp_exponent(%factor)
