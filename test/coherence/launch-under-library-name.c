// Callers take `dup` for the library's and expect no launch, so it must leave nothing behind.
// RUN: %cc -O2 -DOTHER_FILE -c %s -o %t.o
// RUN: %cc -O2 %s %t.o -o %t && env PARLOOP_DEVICE=opencl %t | FileCheck %s
// RUN: %cc -O2 -flto -DOTHER_FILE -c %s -o %t.o
// RUN: %cc -O2 -flto %s %t.o -o %t && env PARLOOP_DEVICE=opencl %t | FileCheck %s
// CHECK: 101 201
extern float table[256];
__attribute__((noinline)) void fill(int first);
__attribute__((visibility("hidden"))) int dup(int first);
#ifdef OTHER_FILE
float table[256];
void fill(int first) { [[parallel]] for (int i = 0; i < 256; i++) table[i] = first + i; }
int dup(int first) {
  fill(first);
  return table[100];
}
#else
#include <stdio.h>
int main(int argc, char **argv) {
  if (argc > 1)
    fill(0);
  int returned = dup(argc);
  printf("%d %g\n", returned, table[200]);
}
#endif
