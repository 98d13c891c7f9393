// Each thread's copy has only the pieces that its iterations reach, in memory that is used again.
// RUN: %check-run --build 'cpu,cpu-avx2 -O2' %s
#include <stdio.h>

enum { Cells = 60000, Row = 2500, Nodes = Cells + Row + 2 };
static int corners[Cells][3], count[Nodes];
static double force[Nodes];

int main(void) {
  for (int step = 0; step < 4; ++step) {
    for (int i = 0; i < Cells; ++i) {
      // Forwards, backwards, in two halves, and anywhere.
      int first = step == 0 ? i : step == 1 ? Cells - i : step == 2 ? i % (Cells / 2) : i * 7919 % Cells;
      corners[i][0] = first, corners[i][1] = first + 1, corners[i][2] = first + Row;
    }
    [[parallel]] for (int i = 0; i < Cells; ++i) // expect: parallel
      for (int k = 0; k < 3; ++k) {
        unsigned mixed = i + k;
        for (int round = 0; round < 40; ++round)
          mixed = mixed * mixed + 7;
        force[corners[i][k]] += mixed % 64 * 0.25;
        if (i % 5000 < 100)
          ++count[corners[i][k]];
      }
    unsigned sum = 0;
    for (int n = 0; n < Nodes; ++n)
      sum = sum * 31 + (unsigned)(4 * force[n]) + count[n];
    printf("%u\n", sum);
  }
}
