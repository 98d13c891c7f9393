// A byte that shares a union with a bool is not squeezed to 0 or 1.
#include <stdbool.h>
#include <stdio.h>

union Value {
  bool truth;
  unsigned char byte;
};

int main(void) {
  union Value v = {.byte = 0};
  int out[100];
  [[parallel]] for (int i = 0; i < 100; ++i) { // expect: any
    if (i % 7 == 0) {
      v.truth = true;
      out[i] = v.truth;
    } else {
      v.byte = i;
      out[i] = v.byte;
    }
  }
  printf("%d %d %d\n", out[7], out[50], v.byte);

  static union Value fixed;
  fixed.byte = 200;
  [[parallel]] for (int i = 0; i < 100; ++i) // expect: any
    if (out[i] < 0)
      out[i] = fixed.truth;
    else
      out[i] = fixed.byte;
  printf("%d\n", out[3]);
}
