// RUN: %check-run --build 'cpu,opencl -O2' %s -fopenmp-simd
// RUN: %check-run --build 'cpu -O0' %s -fopenmp-simd
#include <stdio.h>

enum { Rows = 300, Columns = 24 };
int Scale = 3, In[Rows][Columns], Out[Rows];

static int dot(const int *Row) {
  int Sum = 0;
#pragma omp simd reduction(+ : Sum) simdlen(8)
  for (int C = 0; C < Columns; ++C)
    Sum += Row[C] * Scale;
  return Sum;
}

int main(void) {
  int Term = 7, Last = 0, Shift = 2;
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
#pragma omp simd private(Term) lastprivate(Last) safelen(4)
    for (int C = 0; C < Columns; ++C) {
      Term = R * C + Shift;
      In[R][C] = Last = Term * Scale;
    }
    Out[R] = dot(In[R]);
  }
  printf("%d %d %d\n", Term, Last, Out[Rows - 2]);

  // The clause, not the body, says what `At` is afterwards.
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: any
    int At = 0;
#pragma omp simd linear(At : 2)
    for (int C = 0; C < Columns / 2; ++C)
      In[R][At] = C;
    Out[R] = At;
  }
  printf("%d %d\n", In[5][6], Out[5]);
}
