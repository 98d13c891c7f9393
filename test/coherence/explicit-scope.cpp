// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: export PARLOOP_DEVICE=opencl && export PARLOOP_PROFILE=profile.json
// Without the plugin or the runtime:
// RUN: %clang -w -c %S/Inputs/solver.c
// RUN: %clangxx -std=c++17 -Wall -Wextra -Werror -I%build/include %s solver.o && ./a.out > right
// RUN: %clang -std=c89 -pedantic -Werror -fsyntax-only -xc %build/include/parloop/parloop.h
//
// RUN: %cc -O2 -shared -fPIC %S/Inputs/solver.c -o libsolver.so
// RUN: g++ -O2 -I%build/include %s %t/libsolver.so %runtime && ./a.out | diff - right
// RUN: %python %S/Inputs/moved.py profile.json | FileCheck %s
// RUN: %python %S/Inputs/stepping.py %t/libsolver.so > stepped
// RUN: head -n 10 right | diff - stepped
// RUN: %python %S/Inputs/moved.py profile.json | FileCheck %s
// CHECK: up 1 down 1
#include "Inputs/common.h"

#include <parloop/resident.hpp>

extern "C" void step(unsigned *a);

int main() {
  std::vector<unsigned> a(N);
  {
    unsigned unused[3];
    parloop::resident scope(a, unused, parloop::byte_range(a.data(), 16));
    for (int t = 0; t < 10; ++t) {
      step(a.data());
      scope.to_host({&a[7], sizeof a[7]});
      printf("%u\n", a[7]);
      a[7] = t;
      scope.to_device({&a[7], sizeof a[7]});
    }
  }
  show("result", a.data());
}
