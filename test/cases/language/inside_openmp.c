// Marked loops inside OpenMP regions use each thread's private and reduction variables.
// flags: -fopenmp
#include <stdio.h>

int main(void) {
  int a[200], j, last = 0;
  long sum = 0;
#pragma omp parallel for num_threads(2) private(j) lastprivate(last)
  for (int row = 0; row < 10; ++row) {
    [[parallel]] for (j = 0; j < 20; ++j) { // expect: parallel
      last = row * j;
      a[20 * row + j] = last;
    }
  }
#pragma omp parallel for num_threads(2) reduction(+ : sum)
  for (int row = 0; row < 10; ++row) {
    [[parallel]] for (int k = 0; k < 20; ++k) // expect: parallel
      sum += a[20 * row + k];
  }
  printf("%ld %d\n", sum, last);
}
