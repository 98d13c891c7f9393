// A loop must know its number of iterations when it starts.
// RUN: %cc -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s

void refused(int *A, int N) {
  // expected-warning@+1 {{the step of 'I' changes as it runs}}
  [[parallel]] for (int I = 1; I < N; I *= 2) A[I] = 0;
  // expected-warning@+1 {{it may change 'N', on which its bound depends}}
  [[parallel]] for (int I = 0; I < N; ++I) N -= A[I];
  // expected-warning@+1 {{its number of iterations is not known when it starts}}
  [[parallel]] for (int I = 0; I * I < N; ++I) A[I] = 1;
}

void accepted(int *A, int N, int Step) {
  [[parallel]] for (int I = N; I >= 0; I -= Step) A[I] = 0;
  [[parallel]] for (int *P = A; P != A + N; ++P) *P = 0;
  [[parallel]] for (unsigned long I = N; I-- > 0;) A[I] = 0;
  [[parallel]] while (N > 0) A[--N] = 0;
}
