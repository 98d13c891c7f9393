// ISO C does not reserve `sincos` or `random`, so a program's own may read anything.
// RUN: %clang -std=c23 -DOTHER_FILE -c %s -o %t.o
// RUN: %cc -std=c23 -O2 %s %t.o -o %t && env PARLOOP_DEVICE=opencl %t | FileCheck %s
// CHECK: 3 67 14
#ifdef OTHER_FILE
extern float table[256];
void sincos(int angle, float *s, float *c) { *s = table[angle], *c = table[angle + 64]; }
long random(void) { return table[7]; }
#else
#include <stdio.h>
float table[256];
void sincos(int angle, float *s, float *c);
long random(void);
int main(void) {
  float s, c;
  [[parallel]] for (int i = 0; i < 256; i++) table[i] = i;
  sincos(3, &s, &c);
  [[parallel]] for (int i = 0; i < 256; i++) table[i] = 2 * i;
  printf("%g %g %ld\n", s, c, random());
}
#endif
