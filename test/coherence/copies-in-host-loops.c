// A host loop that has asked once for its range still sees what a copy within it brings.
// RUN: %check-run --build 'opencl -O2' --build 'opencl -O0' %s
#include "Inputs/common.h"

#include <string.h>

static unsigned a[N], b[N];

[[gnu::noinline]] static void copy(unsigned *to, const unsigned *from, size_t size) {
  memmove(to, from, size);
}

static void stir(void) {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    a[i] = mix(a[i] + b[i] + i);
}

int main(int argc, char **) {
  unsigned sum = 0;
  for (int t = 0; t < 3; ++t) {
    stir();
    for (int i = 0; i < 100 * argc; ++i) {
      sum = mix(sum + b[i]);
      if (i == 50)
        copy(b, a, Bytes * argc);
    }
    stir();
    sum += b[0];
    memcpy(b, a, Bytes * argc);
    sum += b[1];
    // It overlaps itself.
    copy(a + argc, a, Bytes - 4 * argc);
  }
  printf("%u\n", sum);
  show("result", a);
}
