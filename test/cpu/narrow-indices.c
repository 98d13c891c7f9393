// Clang 22.1.8 takes an index of a few bits for consecutive, even where it wraps, if the loop also
// has a wider one. Neither our routines nor our copy of the original loop may suffer from that.
// RUN: %check-run --build 'cpu,cpu-avx2,cpu-baseline,sequential -O3' %S/../cases/pitfalls/periodic_neighbours.c
// RUN: %check-run --build 'cpu,cpu-avx2,cpu-baseline,sequential -O3' %s
#include <stdio.h>

static int in[4096], out[4096];

[[gnu::noinline]] static void shift(unsigned row) {
  [[parallel]] for (unsigned x = 0; x < 128; ++x) // expect: parallel
    out[row + x] = in[(x + 127) % 128 + row * 128] + 3 * in[(unsigned char)(x + 200)] + in[row + x];
}

int main(void) {
  for (int i = 0; i < 4096; ++i)
    in[i] = i * i % 1009;
  unsigned checksum = 0;
  for (volatile unsigned row = 0; row < 20; row = row + 1) {
    shift(row);
    for (int i = 0; i < 4096; ++i)
      checksum = checksum * 31 + out[i];
  }
  printf("%u\n", checksum);
}
