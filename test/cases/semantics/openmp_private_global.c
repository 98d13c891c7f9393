// In an OpenMP region the loop sees a global's private copy, while a function that it calls sees the global.
// flags: -fopenmp
#include <stdio.h>

int scale = 1, out[100];
static int shared_scale(void) { return scale; }

int main(void) {
#pragma omp parallel num_threads(1) firstprivate(scale)
  {
    scale = 7;
    [[parallel]] for (int i = 0; i < 100; ++i) // expect: any
      out[i] = 100 * scale + shared_scale();
    printf("%d\n", out[5]);
    [[parallel]] for (int i = 0; i < 100; ++i) // expect: any
      out[i] = shared_scale() + 100 * scale;
    printf("%d\n", out[5]);
  }
}
