// A variable that is read after the loop only as the length of a pointed-to array keeps its last value.
#include <stdio.h>

int main(void) {
  int cells[100], widths[10], width = 1, other = 1;
  for (int i = 0; i < 100; ++i)
    cells[i] = i;
  [[parallel]] for (int i = 0; i < 10; ++i) { // expect: parallel
    width = cells[i] + 1;
    other = cells[i] + 2;
    widths[i] = width + other;
  }
  int(*rows)[width] = (void *)cells;
  printf("%d %d %d\n", rows[1][0], ((int(*)[other])cells)[1][0], widths[9]);
}
