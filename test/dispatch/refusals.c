// What only a driver's device refuses runs on `cpu`, and what is always refused is seldom sent.
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_PROFILE=%t.json %t 2>&1 | FileCheck %s
// RUN: %python -c 'import json; walk, scatter = json.load(open("%t.json"))["loops"]; \
// RUN:   assert walk["runs"]["cpu"] == 1 and scatter["runs"]["sequential"] == 300, scatter; \
// RUN:   assert scatter["bytes_to_device"] < 40 * 40000 and scatter["runs"]["opencl"] == 9, scatter'
#include <stdio.h>
#include <unistd.h>

enum { N = 10000, CHAIN = 5000000 };
static int next[CHAIN], ends[2], order[N], out[N];

static void walk(const int *links) {
  // CHECK: :[[@LINE+1]]: warning: loop runs on cpu instead: opencl:0: {{.*}} to be found in advance
  [[parallel]] for (int i = 0; i < 2; ++i) {
    int at = i;
    while (links[at] != 0)
      at = links[at];
    ends[i] = at;
  }
}

static void scatter(int *to, const int *places) {
  // CHECK: :[[@LINE+1]]: warning: loop runs sequentially: its iterations depend on each other
  [[parallel]] for (int i = 0; i < N; ++i)
    to[places[i]] = i;
}

int main(void) {
  for (int i = 0; i + 1 < CHAIN; ++i)
    next[i] = i + 1;
  walk(next);
  for (int call = 0; call < 310; ++call) {
    for (int i = 0; i < N; ++i)
      order[i] = call < 300 ? i / 2 : N - 1 - i;
    scatter(out, order);
    usleep(1);
  }
  // CHECK: 4999999 4999999 9999
  printf("%d %d %d\n", ends[0], ends[1], out[0]);
}
