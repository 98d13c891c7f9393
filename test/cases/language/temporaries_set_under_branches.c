// An outside variable is private if every iteration that reads it has set it, which only the run shows.
#include <stdio.h>

enum { N = 300, K = 5 };
int point[N], centre[K] = {3, 20, 41, 66, 90}, label[N], step[N];

static int assign(int limit) {
  int i, j, nearest = 4, best;
  [[parallel]] for (i = 0; i < N; i++) { // expect: parallel
    best = limit;
    for (j = 0; j < K; j++) {
      int distance = (point[i] - centre[j]) * (point[i] - centre[j]);
      if (distance < best)
        best = distance, nearest = j;
    }
    label[i] = nearest;
  }
  return nearest;
}

static int walk(int kinds) {
  int dx = 7;
  [[parallel]] for (int i = 0; i < N; i++) { // expect: parallel
    switch (point[i] % kinds) {
    case 0:
      dx = -1;
      break;
    case 1:
      dx = i;
      break;
    }
    step[i] = dx;
  }
  return dx;
}

static void windows(int length) {
  [[parallel]] for (int i = 0; i < N; i++) { // expect: parallel
    int window[length];
    for (int k = 0; k < length; k++)
      window[k] = point[(i + k) % N];
    step[i] = window[point[i] % length] + (int)sizeof window;
  }
}

static void show(int value) {
  unsigned hash = 0;
  for (int i = 0; i < N; i++)
    hash = hash * 31 + label[i] + 7 * step[i];
  printf("%d %u\n", value, hash);
}

int main(void) {
  for (int i = 0; i < N; i++)
    point[i] = i * 37 % 101;
  show(assign(1 << 30));
  show(assign(30));
  show(walk(2));
  show(walk(3));
  windows(9), show(0);
  windows(600), show(0);
}
