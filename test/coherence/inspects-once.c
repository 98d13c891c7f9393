// Ten times the launches need no more inspections, although the array that changes lies right
// after the indices, where the inspector pads its window.
// RUN: %cc -O2 %s -o %t
// RUN: export PARLOOP_DEVICE=opencl && export PARLOOP_PROFILE=%t.json
// RUN: %t 4 && %python %S/Inputs/moved.py %t.json | grep inspections > %t.few
// RUN: %t 40 && %python %S/Inputs/moved.py %t.json | grep inspections | diff - %t.few
// RUN: FileCheck %s < %t.few
// CHECK: inspections {{[1-9]}}
#include "Inputs/common.h"

#include <stdlib.h>

static struct {
  int starts[N + 1], columns[2 * N];
  unsigned changing[N], x[N], y[N];
} s;

static void multiply(const int *starts, const int *columns, const unsigned *x, unsigned *y) {
  [[parallel]] for (int row = 0; row < N; ++row)
    for (int k = starts[row]; k < starts[row + 1]; ++k)
      y[row] += x[columns[k]];
}

int main(int argc, char **argv) {
  for (int i = 0; i < 2 * N; ++i)
    s.starts[i / 2 + 1] = i + 1, s.columns[i] = mix(i) % N;
  for (int left = atoi(argv[1]); left > 0; --left) {
    multiply(s.starts, s.columns, s.x, s.y);
    [[parallel]] for (int i = 0; i < N; ++i)
      s.x[i] = s.changing[i] += s.y[i] + 1;
  }
}
