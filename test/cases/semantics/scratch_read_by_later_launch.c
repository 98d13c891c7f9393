// A scratch array that only the loop names still keeps its values for the loop's next run.
#include <stdio.h>

int main(void) {
  int out[100], scratch[8] = {0};
  for (int filled = 8; filled > 0; filled -= 4) {
    [[parallel]] for (int i = 0; i < 100; ++i) { // expect: any
      for (int k = 0; k < filled; ++k)
        scratch[k] = i + k;
      out[i] = scratch[i % 8];
    }
    printf("%d %d\n", out[3], out[7]);
  }
}
