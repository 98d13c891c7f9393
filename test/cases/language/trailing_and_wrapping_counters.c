// Variables that trail the counter, and an unsigned counter that ends by wrapping.
#include <stdio.h>

enum { N = 1000 };

int main(int argc, char **) {
  static int x[N], y[N];
  size_t n = N * argc, k;
  [[parallel]] for (k = n - 1; k < n; k--) // expect: parallel
    x[k] = k * 7 % 99;
  [[parallel]] for (unsigned row = 9; row < 10u * argc; --row) // expect: parallel
    for (unsigned column = row * argc; column < 100; --column)
      y[100 * row + column] = row + 2 * column;

  long area = 0;
  int i, j, first = 1;
  const int *previous = y;
  [[parallel]] for (i = 0, j = N - 1; i < N; j = i++) { // expect: parallel
    area += x[j] * y[i] - x[i] * y[j] + *previous + 5 * first;
    previous = x + i;
    first = 0;
  }
  printf("%zu %ld %d %d %d\n", k, area, j, *previous, first);

  // This one is left behind only now and then.
  [[parallel]] for (i = 0; i < N; ++i) { // expect: sequential
    y[i] = j;
    if (x[i] > 50)
      j = i;
  }
  printf("%d %d\n", y[500], j);
}
