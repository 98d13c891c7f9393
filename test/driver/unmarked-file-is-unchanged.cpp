// RUN: %clangxx -O2 -c %s -o %t.plain.o
// RUN: %cxx -O2 -c %s -o %t.o
// RUN: cmp %t.plain.o %t.o
// RUN: %clangxx -O0 -g -c %s -o %t.plain.o
// RUN: %cxx -O0 -g -c %s -o %t.o
// RUN: cmp %t.plain.o %t.o

// Nor does the program come to need the runtime.
// RUN: %cxx %t.o -o %t
// RUN: llvm-readelf --needed-libs %t | FileCheck %s --implicit-check-not=libparloop
// CHECK: libc.so

template <class T> T sum(const T *values, int count) {
  T total = 0;
  for (int i = 0; i < count; ++i)
    total += values[i];
  return total;
}

int main(int count, char **arguments) { return sum(arguments[0], count); }
