// One run shows every cause of copies, and following the advice removes each.
// RUN: %clang -DOTHER_FILE -c %s -o %t.plain.o && %cc -DOTHER_FILE -c %s -o %t.o
// RUN: export PARLOOP_DEVICE=opencl && export PARLOOP_PROFILE=%t.json
// RUN: %cc -O2 -w %s %t.plain.o -o %t && %t && parloop report %t.json > %t.report
// RUN: FileCheck %s --implicit-check-not='Nothing to mend' < %t.report
// RUN: %cc -O2 -w -DMENDED %s %t.o -o %t && %t
// RUN: %python %S/../coherence/Inputs/moved.py %t.json | FileCheck %s --check-prefix=MENDED
// MENDED: up 1 down {{[01]$}}
#include "../coherence/Inputs/common.h"

void note_step(int step);

#ifdef OTHER_FILE
void note_step(int) {}
#else
#include <parloop/parloop.h>
#include <unistd.h>

unsigned a[N];

int main(void) {
  unsigned total = 0;
  for (int step = 0; step < 10; ++step) {
    [[parallel]] for (int i = 0; i < N; ++i)
      a[i] = mix(a[i] + i);
    // CHECK-DAG: forced by note_step at {{.*}}.c:[[@LINE+1]]. {{.*}} compile its file with parloop
    note_step(step);
#ifdef MENDED
    parloop_keep(a, sizeof a);
    getppid();
    [[parallel]] for (int i = 0; i < N; ++i)
      total += a[i];
#else
    // CHECK-DAG: still be forced by getppid at {{.*}}.c:[[@LINE+1]]. Call it less often, or if it
    getppid();
    // CHECK-DAG: still be forced by a host read at {{.*}}.c:[[@LINE+2]]. If that is a loop with no
    for (int i = 0; i < N; ++i)
      total += a[i];
    // CHECK-DAG: by sequential runs of the marked loop at {{.*}}.c:[[@LINE+2]]. Its warning
    // CHECK-DAG: Marked loops that reached no launch ran sequentially 10 times
    [[parallel]] for (int i = 1; i < N; ++i)
      a[i] += mix(a[i - 1]);
#endif
  }
  printf("%u\n", total);
}
#endif
