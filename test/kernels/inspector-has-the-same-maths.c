// An inspector is optimised less than the other kernels, and must still give their bits.
// RUN: %cc -O2 --print-kernel=ptx %s -o %t -lm | FileCheck %s --check-prefix=PTX
// RUN: %cc -O2 --math=libclc %s -o %t.libclc -lm
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t && env PARLOOP_DEVICE=cuda %t.libclc %}
// PTX: .entry scatter_{{[0-9]+}}_inspect(
// PTX-NOT: reflect
#include <math.h>
#include <string.h>

enum { Count = 1 << 14 };
typedef struct { double d[8]; float f[8]; } Values;
static Values inspected[Count], direct[Count];
static int places[Count];

static Values evaluate(int i) {
  double x = (i - Count / 2) * 0.0137;
  float y = (float)x;
  return (Values){
      {exp(x), log(fabs(x) + 1), sin(x * 1e6), pow(1.5, x), tanh(x), erf(x), cbrt(x), x * x + 1 / (x + 1e3)},
      {expf(y), logf(fabsf(y) + 1), cosf(y * 1e6f), powf(1.5f, y), tanhf(y), atan2f(y, 3), sqrtf(fabsf(y)), y * y + y / 7}};
}

static void scatter(void) {
  [[parallel]] for (int i = 0; i < Count; ++i)
    inspected[places[i]] = evaluate(i);
}

int main(void) {
  for (int i = 0; i < Count; ++i)
    places[i] = i;
  scatter();
  [[parallel]] for (int i = 0; i < Count; ++i)
    direct[i] = evaluate(i);
  return memcmp(inspected, direct, sizeof direct) != 0;
}
