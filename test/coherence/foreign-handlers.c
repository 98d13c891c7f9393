// The signal handlers of a sanitizer and of Python know nothing of the data, so it stays on the device.
// RUN: export PARLOOP_DEVICE=opencl && export PARLOOP_PROFILE=%t.json
// RUN: %cc -O2 -fsanitize=address %s -o %t && %t
// RUN: %python %S/Inputs/moved.py %t.json | FileCheck %s
// RUN: %cc -O2 -shared -fPIC %s -o %t.so
// RUN: %python -X faulthandler -c "import ctypes, signal, sys; signal.signal(signal.SIGTERM, print); \
// RUN:   sys.exit(ctypes.CDLL(sys.argv[1]).run())" %t.so
// RUN: %python %S/Inputs/moved.py %t.json | FileCheck %s
// CHECK: up 1 down 1
#include "Inputs/common.h"

unsigned a[N];

int run(void) {
  for (int step = 0; step < 10; ++step) {
    [[parallel]] for (int i = 0; i < N; ++i)
      a[i] += i;
  }
  return a[5] != 50;
}

int main(void) { return run(); }
