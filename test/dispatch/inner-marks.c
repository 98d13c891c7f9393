// The marks inside a loop apply where that loop cannot run in parallel, and only there.
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_LOG=off %t | FileCheck %s --check-prefix=RIGHT
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_VERIFY=1 PARLOOP_LOG=off %t | FileCheck %s --check-prefix=RIGHT
#include <stdio.h>

enum { ROWS = 3, WIDTH = 1000 };
static int grid[2 * ROWS][WIDTH];

__attribute__((noinline)) void advance(int (*to)[WIDTH], int (*from)[WIDTH]) {
  [[parallel]] for (int y = 0; y < ROWS; ++y) {
    [[parallel]] for (int x = 0; x < WIDTH; ++x)
      to[y][x] = from[y][x] + x;
  }
}

int main(void) {
  // CHECK: inner-marks.c:12: launch: cpu
  advance(grid + ROWS, grid);
  // CHECK-NEXT: inner-marks.c:12: warning: loop runs sequentially
  // CHECK-NEXT: inner-marks.c:12: launch: sequential
  // CHECK-COUNT-3: inner-marks.c:13: launch: cpu
  advance(grid + 1, grid);
  // CHECK-NEXT: 2997 999
  // RIGHT: 2997 999
  printf("%d %d\n", grid[3][WIDTH - 1], grid[4][WIDTH - 1]);
}
