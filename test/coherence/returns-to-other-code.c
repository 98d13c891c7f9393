// Data stays on the device only where the caller is followed, even if the callee has jumped away.
// DEFINE: %{files} = %S/Inputs/solver.c %S/Inputs/relay.c
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang -O2 -w %s %{files} && ./a.out > right
// RUN: export PARLOOP_DEVICE=opencl && export PARLOOP_PROFILE=profile.json
// RUN: %cc -O2 -c %{files}
// RUN: %clang -O2 %s solver.o relay.o %runtime && ./a.out | diff - right
// RUN: %cc -O2 %s solver.o relay.o && ./a.out | diff - right
// RUN: %python %S/Inputs/moved.py profile.json | FileCheck %s
// CHECK: up 1 down 1

// The linker must not inline code that is not followed into code that is, or the reverse.
// RUN: %clang -O2 -flto -c %S/Inputs/relay.c
// RUN: %cc -O2 -flto %s %S/Inputs/solver.c relay.o && ./a.out | diff - right
#include "Inputs/common.h"

void jumpToStep(unsigned *a);
unsigned stepAndRead(unsigned *a);
long even(long count, unsigned *a);

long odd(long count, unsigned *a, int unused) { return even(count + unused, a); }

int main(void) {
  static unsigned a[N];
  printf("%ld\n", even(10000000, a));
  for (int t = 0; t < 4; ++t) {
    jumpToStep(a);
    printf("%u\n", a[t]);
    printf("%u\n", stepAndRead(a));
  }
  printf("%ld\n", even(10000000, a));
  show("result", a);
}
