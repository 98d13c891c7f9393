// A count is not worked out for a matrix of a batch that its guard leaves alone.
// RUN: %check-run --build 'cpu -O2' %s
#include "Inputs/fenced.h"

static void divided(int batch, int n, int depth, const float *a, const float *b, float *c) {
  [[parallel]] for (int p = 0; p < batch; ++p) // expect: parallel
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        if (p > 0) {
          float sum = 0;
          for (int k = 0; k < depth / p; ++k)
            sum += a[(p * n + i) * depth + k] * b[(p * depth + k) * n + j];
          c[(p * n + i) * n + j] = sum;
        }
}

static void listed(int batch, int used, int n, int depth, const unsigned long *depths,
                   const float *a, const float *b, float *c) {
  [[parallel]] for (int p = 0; p < batch; ++p) // expect: parallel
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < n; ++j)
        if (p < used) {
          float sum = 0;
          for (unsigned long k = 0; k < depths[p]; ++k)
            sum += a[(p * n + i) * depth + k] * b[(p * depth + k) * n + j];
          c[(p * n + i) * n + j] = sum;
        }
}

int main(void) {
  enum { Batch = 4, N = 40, Depth = 12 };
  ARRAY(float, a, Batch * N * Depth);
  ARRAY(float, b, Batch * N * Depth);
  ARRAY(float, c, Batch * N * N);
  divided(Batch, N, Depth, a, b, c);
  PRINT(c);
  ARRAY(unsigned long, depths, 1);
  depths[0] = Depth;
  listed(Batch, 1, N, Depth, depths, a, b, c);
  PRINT(c);
}
