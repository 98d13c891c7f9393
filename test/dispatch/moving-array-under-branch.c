// An array that both sides of a branch write is another one at the second launch.
// RUN: %check-run --build 'opencl,cpu -O2' %s
#include <stdio.h>

enum { N = 512 };
static int from[N], rows[2][N];

int main(int argc, char **) {
  for (int i = 0; i < N; ++i)
    from[i] = i * 7 % 5;
  for (int row = 0; row < 2 * argc; ++row) {
    int *to = rows[row];
    [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
      if (from[i] > 2)
        to[i] = from[i];
      else
        to[i] = -i;
    }
  }
  printf("%d %d %d %d\n", rows[0][2], rows[0][100], rows[1][2], rows[1][100]);
}
