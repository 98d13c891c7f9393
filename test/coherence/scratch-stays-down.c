// Results that die unread never come down, wherever they live.
// RUN: %check-run --build 'opencl -O2' --build 'opencl -O0' %s
// transfer-limit: 131072
#include "Inputs/common.h"

#include <stdlib.h>
#include <string.h>

static unsigned a[N];

static void pass(unsigned *scratch) {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    scratch[i] = mix(a[i] + i);
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    a[i] += scratch[N - 1 - i];
}

[[gnu::noinline]] static void onStack(void) {
  unsigned scratch[N];
  pass(scratch);
}

int main(int argc, char **) {
  for (int t = 0; t < 5; ++t) {
    onStack();
    unsigned *heap = malloc(Bytes), sized[N + argc];
    pass(heap);
    memset(heap, t, Bytes);
    pass(heap);
    free(heap);
    pass(sized);
  }
  show("result", a);
}
