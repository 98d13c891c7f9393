// Both kinds of bail-out name the attribute's line, and obey --quiet and --require-parallel.
// RUN: %cc -O2 %s -o %t 2>&1 | FileCheck %s --check-prefix=COMPILE
// RUN: env PARLOOP_DEVICE=opencl %t 2>&1 | FileCheck %s --check-prefix=LAUNCH
// RUN: %cc -O2 --quiet %s -o %t 2>&1 | count 0
// RUN: env PARLOOP_DEVICE=opencl %t 2>&1 | count 0
// RUN: not %cc --require-parallel -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: %cc -O2 --require-parallel -DGUARDED_ONLY %s -o %t
// RUN: env PARLOOP_DEVICE=opencl not %t 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: error: loop runs sequentially
#define EACH(I, N) [[parallel]] for (int I = 1; I < (N); ++I)

int Data[100] = {1};

void shift(int *To, const int *From) {
  // LAUNCH: options.c:[[@LINE+2]]: warning: loop runs sequentially: {{.*}}'To[I]'
  // LAUNCH-NOT: warning
  EACH(I, 99) To[I] = From[I];
}

int main(void) {
#ifndef GUARDED_ONLY
  // COMPILE: options.c:[[@LINE+1]]:{{[0-9]+}}: warning: loop runs sequentially
  EACH(I, 100) Data[I] += Data[I - 1];
#endif
  shift(Data + 1, Data);
  shift(Data + 1, Data);
  return Data[99] != Data[1];
}
