// Common spellings of max and argmax are reductions.
#include <math.h>
#include <stdio.h>

enum { N = 200 };
float x[N], copy[N];
_Float16 half[N];

int main(void) {
  for (int i = 0; i < N; ++i)
    half[i] = x[i] = i * 29 % 53 - 30;
  float peak = 0;
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    if (fabs(x[i]) > peak)
      peak = fabs(x[i]);
  _Float16 top = 0;
  [[parallel]] for (int i = 0; i < N; ++i) // expect: any
    if (half[i] > top)
      top = half[i];
  int best = -1;
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    if (best < 0 || x[i] > x[best])
      best = i;
  int at = -1;
  float least = 0;
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    if (at < 0 || x[i] < least)
      least = x[i], at = i;
  int largest = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    copy[i] = x[i];
    if (x[i] > x[largest])
      largest = i;
  }
  // Declared outside, but searched afresh by each iteration.
  int column, nearest, winners[10];
  [[parallel]] for (int row = 0; row < 10; ++row) { // expect: parallel
    nearest = -1;
    for (column = 0; column < 20; ++column)
      if (nearest < 0 || x[20 * row + column] < x[20 * row + nearest])
        nearest = column;
    winners[row] = nearest;
  }
  printf("%d %d\n", winners[3], nearest);
  x[0] = NAN, best = -1;
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    if (best < 0 || x[i] > x[best])
      best = i;
  printf("%g %g %d %d %d\n", peak, (double)top, best, at, largest);
}
