// Two counters that move towards each other give a known number of iterations.
#include <stdio.h>

int main(void) {
  int a[101], i, j, *p, *q;
  for (i = 0; i < 101; ++i)
    a[i] = i;
  [[parallel]] for (i = 0, j = 100; i < j; ++i, --j) { // expect: parallel
    int t = a[i];
    a[i] = a[j], a[j] = t;
  }
  [[parallel]] for (p = a, q = a + 49; p < q; ++p, --q) { // expect: parallel
    int t = *p;
    *p = *q, *q = t;
  }
  printf("%d %d %d %d\n", a[0], a[100], i, (int)(q - a));
}
