// rand keeps its state in the program's own memory after initstate, where a loop can copy it.
// RUN: %check-run --build 'opencl -O0' --build 'opencl -O2' %s -D_DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>

static int state[64], saved[64];

static void copy(int *to, const int *from) {
  [[parallel]] for (int i = 0; i < 64; ++i) // expect: parallel
    to[i] = from[i];
}

int main(void) {
  copy(saved, state);
  initstate(1, (char *)state, sizeof state);
  for (int round = 0; round < 3; ++round) {
    copy(saved, state);
    long sum = 0;
    for (int i = 0; i < 100; ++i)
      sum += random() % 1000;
    copy(state, saved);
    printf("%ld %d\n", sum, rand());
  }
}
