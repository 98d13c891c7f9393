// Lines keep their order while the threads spin, sleep, and leave the loop to one of them.
// RUN: %check-run --build 'cpu -O2' %s
#define _GNU_SOURCE
#include <stdio.h>

int main(void) {
  static char text[1 << 22];
  FILE *out = fmemopen(text, sizeof text, "w");
  for (int launch = 0; launch < 6; ++launch) {
    int count = launch % 3 == 2 ? 300 : 40000, work = launch % 3 == 2 ? 20000 : 1;
    [[parallel, parloop::independent]] for (int i = 0; i < count; ++i) { // expect: threads
      unsigned x = i;
      for (int k = 0; k < work; ++k) x = x * 1664525 + (x >> 7);
      fprintf(out, "%u\n", x);
    }
  }
  fclose(out);
  unsigned hash = 0;
  for (const char *c = text; *c; ++c) hash = hash * 31 + *c;
  printf("%u\n", hash);
}
