// A loop that ends on something that its iterations pass on is no search.
// RUN: %cc -fsyntax-only --targets=cpu -Xclang -verify -Xclang -verify-ignore-unexpected=note %s

int refused(int *A, int N, int Left) {
  int Sum = 0, Seen = 0, Last = 1;
  // expected-warning@+1 {{depend on each other through 'Sum'}}
  [[parallel]] for (int I = 0; I < N; ++I) if ((Sum += A[I]) > 100) break;
  // expected-warning@+1 {{depend on each other through 'Left'}}
  [[parallel]] for (int I = 0; I < N && Left > 0; ++I) Left -= A[I];
  // expected-warning@+1 {{depend on each other through 'Last'}}
  [[parallel]] for (int I = 0; I < N && Last > 0; ++I) Last = A[I];
  // expected-warning@+1 {{depend on each other through 'Seen'}}
  [[parallel]] for (int I = 0; I < N; ++I) {
    if (!Seen && A[I] == 7)
      Seen = 1;
    A[I] = Seen;
  }
  // expected-warning@+1 {{the step of 'I' changes as it runs}}
  [[parallel]] for (int I = 1; I < N; I *= 2) if (A[I]) break;
  // expected-warning@+1 {{a 'break' ends it in every iteration}}
  [[parallel]] for (int I = 0; I < N; ++I) {
    A[I] = 0;
    break;
  }
  // expected-warning@+1 {{a 'goto' that goes backwards}}
  [[parallel]] for (int I = 0; I < N; ++I) {
  again:
    if (--A[I] > 0)
      goto again;
  }
  return Sum + Left + Seen + Last;
}
