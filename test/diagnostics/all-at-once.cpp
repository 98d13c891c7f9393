// One warning lists all that stands in a loop's way, by the names that the user has written.
// RUN: %cxx -std=c++20 -fsyntax-only -fno-caret-diagnostics %s 2>&1 | FileCheck %s --implicit-check-not=_Rb_tree
#include <cstdio>
#include <cstdlib>
#include <map>

int elsewhere(int);

int refused(int *A, int *B, int N, volatile int *Port, std::map<int, int> &Counts) {
  // CHECK: [[@LINE+4]]:{{.*}} warning: {{.*}} input or output through 'printf'
  // CHECK: [[@LINE+5]]:{{.*}} note: also, it calls 'elsewhere', {{.*}} (compile the file that defines 'elsewhere'
  // CHECK: [[@LINE+5]]:{{.*}} note: also, it makes a volatile access
  // CHECK: note: hint: store the values
  [[parallel]] for (int I = 0; I < N; ++I) {
    std::printf("%d", A[I]);
    B[I] = elsewhere(I);
    *Port = I;
  }

  int X = 0, Y = 1;
  // CHECK: warning: {{.*}} depend on each other through 'X'
  // CHECK: note: also, its iterations depend on each other through 'Y'
  [[parallel]] for (int I = 0; I < N; ++I) X = X * 3 + A[I], Y = Y * 5 + B[I];

  // CHECK: warning: {{.*}} depend on each other through 'A'
  // CHECK: note: also, its iterations depend on each other through 'B'
  [[parallel]] for (int I = 1; I < N; ++I) A[I] = A[I - 1] * 2, B[I] = B[I + 1];

  // CHECK: warning: {{.*}} it calls 'elsewhere'
  // CHECK: note: the host's cores cannot run it either: {{.*}} through 'X'
  [[parallel]] for (int I = 0; I < N; ++I) X = X * 3 + elsewhere(I);

  // CHECK: warning: {{.*}} it calls 'map::operator[]', which runs code that is compiled into a library
  [[parallel]] for (int I = 0; I < N; ++I) ++Counts[A[I]];

  // CHECK: warning: {{.*}} it calls 'rand'
  // CHECK: hint: give each iteration a generator of its own
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = std::rand();
  return X + Y;
}

// Following that last hint works.
// CHECK-NOT: warning:
void followed(int *A, int N) {
  [[parallel]] for (int I = 0; I < N; ++I) {
    unsigned Seed = I;
    A[I] = rand_r(&Seed);
  }
}
