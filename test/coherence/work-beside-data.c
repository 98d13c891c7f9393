// A loop that seldom launches, and uses a table in the same page as the device's array.
// RUN: %check-run --build 'opencl -O2' %s
// transfer-limit: 160000
#include "Inputs/common.h"

static struct {
  unsigned field[N], table[61];
} all;

[[gnu::noinline]] static void update(unsigned *field) {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    field[i] = mix(field[i] + i);
}

int main(int count, char **) {
  unsigned seed = 1;
  for (long event = 0; event < 1000000; ++event) {
    seed = mix(seed + event);
    ++all.table[seed % (60 + count)];
    if (event % 500000 == 0)
      update(all.field);
    // The nearest bytes of the array must still be checked.
    if (event % 100000 == 7)
      seed += all.field[N - 1]++;
  }
  printf("%u %u\n", seed, all.table[0]);
  show("field", all.field);
}
