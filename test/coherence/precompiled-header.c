// Tracking lines for the profile must not make a precompiled header unusable.
// RUN: %cc -O2 -xc-header %S/Inputs/common.h -o %t.pch
// RUN: %cc -O2 -include-pch %t.pch -c %s -o %t.o
// RUN: llvm-readelf -S %t.o | FileCheck %s --implicit-check-not=.debug
// CHECK: .text
void step(unsigned *a) {
  [[parallel]] for (int i = 0; i < N; ++i)
    a[i] = mix(a[i]);
}
