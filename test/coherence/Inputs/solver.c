#include "common.h"

void step(unsigned *a) {
  [[parallel]] for (int i = 0; i < N; ++i)
    a[i] = mix(a[i] + i);
}

unsigned probe(const unsigned *a) { return a[1234]; }

unsigned stepAndProbe(unsigned *a) {
  step(a);
  return probe(a);
}
