// The step of a loop stores to a scratch array after its last fill.
#include <stdio.h>

static void weigh(int rows, int columns, int length, int *out, int *scratch) {
  [[parallel]] for (int i = 0; i < rows; ++i) // expect: any
    for (int j = 0; j < columns; ++j, scratch[0] += 5) {
      for (int k = 0; k < length; ++k)
        scratch[k] = i + j + k;
      int sum = 0;
      for (int k = 0; k < length; ++k)
        sum += scratch[length - 1 - k] * k;
      out[i * columns + j] = sum;
    }
}

int main(void) {
  int out[400], scratch[20];
  weigh(20, 20, 20, out, scratch);
  printf("%d %d %d\n", out[399], scratch[0], scratch[1]);
}
