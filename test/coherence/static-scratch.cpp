// The guard of a static variable is atomic, but costs no more than two trips.
// RUN: %check-run %s
// transfer-limit: 600000
#include "Inputs/common.h"

#include <vector>

[[gnu::noinline]] static void step(unsigned *a) {
  static std::vector<unsigned> scratch(N);
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    a[i] = scratch[i] += mix(a[i] + i);
}

int main() {
  std::vector<unsigned> a(N);
  for (int t = 0; t < 30; ++t)
    step(a.data());
  show("result", a.data());
}
