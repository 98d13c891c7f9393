// A launch takes over the check of one whose arrays lay elsewhere, but not once they meet each other
// or a scalar that the loop reads.
// RUN: %check-run --build 'opencl,cpu -O2' %s
#include <stdio.h>

enum { Length = 64 };
static _Alignas(16) int data[8 * Length];

[[gnu::noinline]] static void add(int *to, const int *from) {
  [[parallel]] for (int i = 0; i < Length; ++i) // expect: parallel
    to[i] += from[i];
}

[[gnu::noinline]] static void scale(int *to, const int *factor) {
  [[parallel]] for (int i = 0; i < Length; ++i) // expect: parallel
    to[i] = (to[i] + *factor) % 1009;
}

int main(void) {
  for (int i = 0; i < 8 * Length; ++i)
    data[i] = i % 13;
  for (int first = 0; first <= 7 * Length; first += 12) {
    add(data + first, data + 3 * Length);
    scale(data + first, data + 5 * Length + 1);
  }
  unsigned sum = 0;
  for (int i = 0; i < 8 * Length; ++i)
    sum = 31 * sum + data[i];
  printf("%u\n", sum);
}
