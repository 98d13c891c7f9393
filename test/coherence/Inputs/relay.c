#include "common.h"

void step(unsigned *a);

void jumpToStep(unsigned *a) { step(a); }

unsigned stepAndRead(unsigned *a) {
  step(a);
  return a[5];
}

// Their parameters differ, and only as jumps do they fit the stack.
long odd(long count, unsigned *a, int unused);
[[gnu::noinline]] long even(long count, unsigned *a) {
  return count ? odd(count - 1, a, 0) : stepAndRead(a);
}
