// The loop that docs/architecture.md follows through the compiler and the runtime.
#include <stdio.h>

float scale(float *y, const float *x, int n) {
  float total = 0;
  [[parallel]] for (int i = 0; i < n; ++i) {
    y[i] = 2 * x[i];
    total += x[i];
  }
  return total;
}

int main(void) {
  enum { N = 1000 };
  static float x[N], y[N];
  for (int i = 0; i < N; ++i)
    x[i] = i;
  printf("%g\n", scale(y, x, N));
}
