// A function that comes to lie at an unloaded one's address must not inherit its clone.
// RUN: %cc -O2 -shared -fPIC %S/Inputs/solver.c -o %t.marked.so
// RUN: %clang -w -O2 -shared -fPIC %S/Inputs/solver.c -o %t.plain.so
// RUN: %check-run %s '-DPREFIX="%t"'
#include "Inputs/common.h"

#include <dlfcn.h>

static unsigned a[N];

int main(void) {
  for (int t = 0; t < 4; ++t) {
    void *library = dlopen(t % 2 ? PREFIX ".plain.so" : PREFIX ".marked.so", RTLD_NOW);
    void (*step)(unsigned *) = (void (*)(unsigned *))dlsym(library, "step");
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] += t;
    step(a), step(a);
    dlclose(library);
  }
  show("result", a);
}
