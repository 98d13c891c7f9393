// In C, where a function is no lvalue, a helper may still be given one by name.
#include <stdio.h>

static double square(double x) { return x * x; }
static void twice(double x, double *out) { *out = 2 * x; }
static double apply(double (*f)(double), double x) { return f(x) + (*f)(1); }
static double through(void f(double, double *), double x) {
  double result;
  f(x, &result);
  return result;
}

int main(void) {
  static double a[1000];
  [[parallel]] for (int i = 0; i < 1000; ++i) // expect: parallel
    a[i] = apply(square, i) + apply(&square, 3) + through(twice, i);
  printf("%.0f %.0f\n", a[9], a[999]);
}
