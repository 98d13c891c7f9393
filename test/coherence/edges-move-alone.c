// The host sets the edges of a grid after each launch. Its columns cross the bus without the rows
// between them, at an odd address too.
// RUN: %check-run --build 'opencl -O2' %s
// transfer-limit: 1300000
#include <stdio.h>

enum { Width = 1023 };
int height = 300;
unsigned char grid[300][Width];

int main(void) {
  for (int step = 0; step < 40; ++step) {
    [[parallel]] for (int y = 0; y < height; ++y) // expect: parallel
      for (int x = 0; x < Width; ++x)
        grid[y][x] += x + y * step;
    for (int y = 0; y < height; ++y) {
      grid[y][0] = grid[y][1];
      grid[y][500] = 7;
    }
  }
  unsigned sum = 0;
  for (int i = 0; i < height * Width; ++i)
    sum = 3 * sum + grid[i / Width][i % Width];
  printf("%u\n", sum);
}
