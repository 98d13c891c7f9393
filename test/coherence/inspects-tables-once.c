// The numbers of a `double ***` share pages with its tables, but writing them changes no pointer.
// RUN: %cc -O2 %s -o %t
// RUN: export PARLOOP_DEVICE=opencl && export PARLOOP_PROFILE=%t.json
// RUN: %t 4 && %python %S/Inputs/moved.py %t.json | grep inspections > %t.few
// RUN: %t 40 | FileCheck %s && %python %S/Inputs/moved.py %t.json | grep inspections | diff - %t.few
// CHECK: 1680 630 230
#include <stdio.h>
#include <stdlib.h>

enum { N = 6 };

int main(int, char **argv) {
  double ***u = malloc(N * sizeof *u);
  for (int i = 0; i < N; ++i) {
    u[i] = malloc(N * sizeof **u);
    for (int j = 0; j < N; ++j)
      u[i][j] = calloc(N, sizeof ***u);
  }
  double *spare = calloc(N, sizeof *spare), *old = u[1][1];
  for (int left = atoi(argv[1]); left > 0; --left) {
    if (left == atoi(argv[1]) / 2)
      [[parallel]] for (int i = 1; i < 2; ++i) u[i][i] = spare;
    [[parallel]] for (int i = 0; i < N; ++i)
      for (int j = 0; j < N; ++j)
        for (int k = 0; k < N; ++k)
          u[i][j][k] += 1 + left * k;
  }
  printf("%.0f %.0f %.0f\n", u[2][2][2], old[1], spare[1]);
}
