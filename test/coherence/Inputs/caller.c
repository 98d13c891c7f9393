#include "common.h"

unsigned stepAndProbe(unsigned *a);

#ifdef OWN_PROBE
unsigned probe(const unsigned *a) { return a[99]; }
#endif

int main(void) {
  static unsigned a[N];
  for (int t = 0; t < 10; ++t)
    printf("%u\n", stepAndProbe(a));
  show("result", a);
}
