// A program built and linked with -ffast-math still runs its float loops in parallel.
// flags: -ffast-math
#include <stdio.h>

int main(void) {
  float x[100];
  [[parallel]] for (int i = 0; i < 100; ++i) // expect: parallel
    x[i] = 0.5f * i;
  printf("%g\n", x[99]);
}
