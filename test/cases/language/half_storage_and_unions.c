// _Float16 arithmetic rounds as on the host, and a union may be used to reach a float's bits.
#include <stdint.h>
#include <stdio.h>

int main(void) {
  _Float16 h[100];
  uint32_t bits[100];
  [[parallel]] for (int i = 0; i < 100; ++i) { // expect: parallel
    h[i] = (i - 20) / 3.0f;
    h[i] *= h[i] + 1;
    h[i]++;
    union {
      float f;
      uint32_t u;
    } pun = {h[i]};
    bits[i] = pun.u ^ 1u << 31;
  }
  uint32_t hash = 0;
  for (int i = 0; i < 100; ++i)
    hash = 31 * hash + bits[i];
  printf("%u\n", hash);
}
