// An uncounted inner loop over the iteration's own elements needs no inspector.
#include <stdio.h>

enum { N = 200 };
int value[N], steps[N];

int main(void) {
  for (int i = 0; i < N; ++i)
    value[i] = (i * 37 + 11) % 101;
  [[parallel]] for (int row = 0; row < 10; ++row) { // expect: parallel
    int *r = value + 20 * row;
    for (int j = 1; j < 20; ++j) {
      int v = r[j], k = j;
      for (; k > 0 && r[k - 1] > v; --k)
        r[k] = r[k - 1];
      r[k] = v;
    }
  }
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    while (value[i] > 3) {
      value[i] /= 2;
      steps[i]++;
    }
  printf("%d %d\n", value[57], steps[57]);
}
