// [[parloop::independent]] speaks for the marked loop only: inner loops keep their order.
#include <stdio.h>

int main(void) {
  unsigned a[200], *rows[10];
  int slot[20];
  for (int i = 0; i < 200; ++i)
    a[i] = i, rows[i / 20] = a + i / 20 * 20, slot[i % 20] = i % 20 % 7;
  [[parallel]] [[parloop::independent]] for (int i = 0; i < 10; ++i) // expect: parallel
    for (int j = 1; j < 20; ++j)
      rows[i][j] = 3 * rows[i][j - 1] + j;
  [[parallel]] [[parloop::independent]] for (int i = 0; i < 10; ++i) // expect: parallel
    for (int j = 0; j < 20; ++j)
      a[20 * i + slot[j]] = j;
  printf("%u %u\n", a[43], a[199]);
}
