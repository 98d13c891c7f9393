// RUN: %cxx -fsyntax-only -Xclang -verify %s
// RUN: %cxx -fsyntax-only -Xclang -verify=lone -DLONE %s
#ifndef LONE
[[parallel]] void function(); // expected-error {{'parallel' applies only to a loop}}

void statements(int *A, int N) {
  [[parallel]] int Variable = 0; // expected-error {{applies only to a loop}}
  [[parallel]] if (N)            // expected-error {{applies only to a loop}}
    A[0] = Variable;
  [[parallel]] {} // expected-error {{applies only to a loop}}
  // A file with errors gets Clang's diagnostics, and no more.
  [[parallel]] for (int I = 1; I < N; ++I) A[I] = A[I - 1];
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = Missing; // expected-error {{undeclared}}
}
#else
void promise(int *A, int N) {
  // lone-error@+1 {{needs [[parallel]] beside it}}
  [[parloop::independent]] for (int I = 0; I < N; ++I)
    A[I] = 0;
}
#endif
