// An obstacle that nearly every launch reaches is still reported when compiling.
// RUN: %cc -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s
#include <stdio.h>

int elsewhere(int);

void taken(int *A, int N) {
  // expected-warning@+1 {{input or output through 'printf'}}
  [[parallel]] for (int I = 0; I < N; ++I)
    if (I % 100 == 0)
      printf("%d\n", I);
  // expected-warning@+1 {{input or output through 'p}}
  [[parallel]] for (int I = 0; I < N; ++I)
    A[I] ? puts("yes") : printf("no");
  // expected-warning@+1 {{input or output through 'printf'}}
  [[parallel]] for (int I = 0; I < N; ++I)
    for (int J = 0; J < A[I]; ++J)
      printf("*");
  // expected-warning@+1 {{it calls 'elsewhere'}}
  [[parallel]] for (int I = 0; I < N; ++I)
    if (A[I] > 0)
      A[I] = elsewhere(I);
}
