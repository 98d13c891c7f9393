// Valid as C and as C++.
#include <stdio.h>

int main(void) {
  int squares[100];
  [[parallel]] for (int i = 0; i < 100; ++i)
    squares[i] = i * i;
  printf("last square: %d\n", squares[99]);
}
