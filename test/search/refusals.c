// A search that cannot run in parallel after all goes on as written, and says why.
// RUN: %cc -O2 --targets=opencl,cpu %s -o %t
// RUN: env PARLOOP_DEVICE=cpu %t 2>&1 | FileCheck %s
// RUN: env PARLOOP_DEVICE=opencl %t 2>&1 | FileCheck %s
#include <stdio.h>

enum { N = 100000 };
static int Values[N];

static int shift(int *To, const int *From) {
  // CHECK: refusals.c:[[@LINE+1]]: warning: loop runs sequentially: 'To[I]' {{.*}} in another iteration
  [[parallel]] for (int I = 0; I < N - 1; ++I) {
    if (From[I] == 5000)
      return I;
    To[I] = From[I] + 1;
  }
  return -1;
}

static int climb(void) {
  int Last = -9;
  // CHECK: refusals.c:[[@LINE+1]]: warning: loop runs sequentially: it goes on after several
  [[parallel]] for (int I = 0; I < N; ++I) if (Last < 0 && Values[I] % 100 == 1) Last = Values[I] - 3000;
  return Last;
}

int main(void) {
  int At = shift(Values + 1, Values);
  // CHECK: 5000 1
  printf("%d %d\n", At, climb());
}
