// The body gets a copy of a scalar whose address it needs, and exits if it changes that.
// RUN: %check-run --build 'cpu,opencl -O2' %s
#include <stdio.h>

enum { N = 500 };
static int Out[N];

static void walk(int Changes) {
  int Spare = 3;
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Own = 5, *Choices[9];
    for (int K = 0; K < 9; ++K)
      Choices[K] = K % 3 == 0 ? &I : K % 3 == 1 ? &Spare : &Own;
    Out[I] += *Choices[I % 9];
    if (I % 100 == Changes)
      ++*Choices[I % 7];
  }
  printf("%d %d %d %d\n", Spare, Out[8], Out[301], Out[N - 1]);
}

int main(void) {
  walk(-1);
  walk(7);
}
