// Results that nothing reads need not come down at exit, unless some code may still run.
// DEFINE: %{check} = env PARLOOP_DEVICE=opencl PARLOOP_PROFILE=%t.json %t > %t.out \
// DEFINE:   && %python -c "import json; print(json.load(open('%t.json'))['bytes_to_host'])" >> %t.out \
// DEFINE:   && FileCheck %s --input-file %t.out --match-full-lines --check-prefix
// RUN: %cxx -O2 --targets=opencl %s -o %t && %{check} DEAD
// RUN: %cxx -O2 --targets=opencl %s -o %t -DEND='std::exit(0)' && %{check} DEAD
// DEAD:      7
// DEAD-NEXT: {{[0-9][0-9]}}
// RUN: %cxx -O2 --targets=opencl %s -o %t -DSTART='std::atexit(report)' && %{check} READ
// RUN: %cxx -O2 --targets=opencl %s -o %t -DSTART='static Reporter last' && %{check} READ
// RUN: %cxx -O2 --targets=opencl %s -o %t -DFINALISER='[[gnu::destructor]]' && %{check} READ
// RUN: %cxx -O2 --targets=opencl %s -o %t -Wl,-fini=report && %{check} READ
// RUN: %cxx -O2 --targets=opencl %s -o %t -DSTART='std::cerr.rdbuf(new Log)' && %{check} READ
// READ:      7
// READ-NEXT: 9999
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <vector>

#ifndef START
#define START
#endif
#ifndef END
#define END
#endif
#ifndef FINALISER
#define FINALISER
#endif

std::vector<int> scratch(10000);
int results[10000];

extern "C" FINALISER void report() { std::printf("%d\n", results[9999]); }

struct Reporter {
  ~Reporter() { report(); }
};

struct Log : std::streambuf {
  int sync() override { return report(), 0; }
};

int main() {
  START;
  [[parallel]] for (int i = 0; i < 10000; ++i)
    results[i] = scratch[i] = i;
  std::printf("%d\n", scratch[7]);
  END;
}
