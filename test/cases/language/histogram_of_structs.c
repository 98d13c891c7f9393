// Members of a table of structs may be reduced with different types and operators.
#include <stdio.h>

struct Bin {
  int count;
  float sum;
  int low, high;
} bins[7];

int main(void) {
  int key[200];
  for (int i = 0; i < 200; ++i)
    key[i] = i * 5 % 7;
  [[parallel]] for (int i = 0; i < 200; ++i) { // expect: parallel
    bins[key[i]].count++;
    bins[key[i]].sum += i;
  }
  [[parallel]] for (int i = 0; i < 200; ++i) { // expect: parallel
    int v = i - 100;
    if (v < bins[key[i]].low)
      bins[key[i]].low = v;
    if (v > bins[key[i]].high)
      bins[key[i]].high = v;
  }
  printf("%d %g %d %d\n", bins[3].count, bins[3].sum, bins[3].low, bins[3].high);
}
