// Windows around a counter, and a test of the value that an iteration has just stored.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { Side = 70 };
static unsigned char now[Side * Side], next[Side * Side];
static double volume[Side * Side];

int main(int argc, char **) {
  int w = Side * argc, alive = 0;
  for (int i = 0; i < w * w; ++i)
    now[i] = rand() & 1;
  [[parallel]] for (int y = 1; y < w - 1; ++y) // expect: parallel
    for (int x = 1; x < w - 1; ++x) {
      int a, near = 0;
      for (a = y + 1; a >= y - 1; --a)
        for (int b = x - 1; b < x + 2; ++b)
          near = near * 3 + now[a * w + b];
      // These bounds wrap past each other in some iterations.
      int start = (int)(INT_MAX - 5u + x);
      for (int b = start; b < (int)(start + 3u); ++b)
        ++near;
      next[y * w + x] = near + a;
      alive += near % 7;
    }

  [[parallel]] for (int i = 0; i < w * w; ++i) { // expect: parallel
    volume[i] += next[i] + 0.5;
    if (volume[i] <= 0)
      exit(1);
  }
  double total = 0;
  for (int i = 0; i < w * w; ++i)
    total += volume[i] * (i % 5);
  printf("%d %.1f\n", alive, total);
}
