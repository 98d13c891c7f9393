// The result of a reduction stays on the device if it lies in memory that the host seldom reads. It
// then comes down as data does. The host may still read, reset or keep it at any time.
// RUN: %check-run --build 'opencl%if cuda %{,cuda%} -O2' --build 'opencl -O0' %s
// RUN: %cxx -O2 %s -o %t && env PARLOOP_DEVICE=opencl PARLOOP_PROFILE=%t.json %t
// RUN: %python -c "import json; print(*sorted(c['line'] for c in json.load(open('%t.json'))['copies'] \
// RUN:   if c['bytes_to_host'] == 8 * c['count'] > 8), sep='\n')" | FileCheck %s
#include <cstdio>
#include <unistd.h>
#include <vector>

struct Solver {
  [[gnu::noinline]] void sweep() {
    [[parallel]] for (int i = 0; i < 1000; ++i) { // expect: parallel
      u[i] = u[i] * 3 % 1009;
      total += u[i];
    }
  }

  std::vector<long> u = std::vector<long>(1000, 5);
  long total = 0;
};

[[gnu::noinline]] void spread(long *to, const long *from, int step) {
  [[parallel]] for (int i = 0; i < 1000; ++i) // expect: parallel
    to[i] += from[i * (step >> 20)] % 7;
}

int main() {
  Solver a, b;
  for (int step = 0; step < 200; ++step) {
    a.total = step;
    a.sweep();
    // CHECK: {{^}}[[#@LINE+2]]{{$}}
    if (step % 20 == 19)
      std::printf("%ld\n", a.total);
    if (step % 30 == 25)
      spread(b.u.data(), &a.total, step);
    if (step % 70 == 69)
      getppid();
    // The next launch goes on from the result.
    if (step == 150)
      a.sweep();
  }
  b.sweep();
  std::printf("%ld %ld\n", a.total, b.total);
}
