// An iteration may index by, or branch on, what it has itself just written.
#include <stdio.h>

enum { N = 200 };
int value[N], label[N], count[8], order[N], out[N], best[10];

int main(void) {
  for (int i = 0; i < N; ++i)
    value[i] = (i * 37 + 11) % 101, order[i] = i * 7 % N;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    label[i] = value[i] % 8;
    count[label[i]]++;
  }
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    label[i] = order[i];
    out[i] = value[label[i]];
  }
  [[parallel]] [[parloop::independent]] for (int i = 0; i < N; ++i) { // expect: parallel
    label[i] = order[N - 1 - i];
    out[label[i]] += i;
  }
  [[parallel]] for (int row = 0; row < 10; ++row) { // expect: any
    best[row] = 0;
    for (int j = 1; j < 20; ++j)
      if (value[20 * row + j] > value[20 * row + best[row]])
        best[row] = j;
  }
  printf("%d %d %d\n", count[3], out[50], best[4]);
}
