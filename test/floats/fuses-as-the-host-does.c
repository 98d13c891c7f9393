// Where the plain build fuses, every device fuses the same product of each expression.
// REQUIRES: fma
// RUN: %check-run --build '%devices,opencl-verify -O2' %s -mfma
#include <stdio.h>
#include <string.h>

enum { N = 1003, FORMS = 9 };
static float a[N], b[N], c[N], out[FORMS][N];

static float times(float x, float y) { return x * y; }

int main(void) {
  for (int i = 0; i < N; ++i)
    a[i] = 0.3f + i * 1e-3f, b[i] = 1 / a[i], c[i] = 1.1f - i * 1e-4f;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    float x = a[i], y = b[i], z = c[i], kept;
    out[0][i] = x * y - z * z;
    out[1][i] = z - x * y;
    out[2][i] = -(x * y) + z;
    out[3][i] = z - -(x * y);
    out[4][i] = 0.1f * 0.3f + x * z;
    out[5][i] = times(x, y) - z;
    out[6][i] = (kept = x * y) - z;
    out[7][i] = kept - z * x;
    out[8][i] = (i % 2 ? x * y : x * z) - z;
  }
  for (int form = 0; form < FORMS; ++form) {
    unsigned digest = 0, bits;
    for (int i = 0; i < N; ++i)
      memcpy(&bits, &out[form][i], sizeof bits), digest = digest * 31 + bits;
    printf("%u\n", digest);
  }
}
