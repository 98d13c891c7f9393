// A dependence that is plain from the source is refused, with a note at each of its ends.
// RUN: %cc -fsyntax-only -Xclang -verify %s

void previousElement(float *A, int N) {
  // expected-warning@+2 {{loop runs sequentially: its iterations depend on each other through 'A'}}
  // expected-note@+1 {{hint: if you meant the values from before the loop, read from a copy of 'A'}}
  [[parallel]] for (int I = 1; I < N; ++I) {
    float Before = A[I - 1]; // expected-note {{the next iteration reads the same element here}}
    A[I] = Before;           // expected-note {{one iteration writes 'A[I]' here}}
  }
}

void laterRow(float *A, int Height, int Width) {
  // expected-warning@+2 {{depend on each other through 'A'}}
  // expected-note@+1 {{hint: let each iteration write only its own elements of 'A'}}
  [[parallel]] for (int Y = 0; Y < Height; ++Y) {
    for (int X = 0; X < Width; ++X) {
      A[Y * Width + X] = X;       // expected-note {{one iteration writes 'A[Y * Width + X]' here}}
      A[(Y + 1) * Width + X] = Y; // expected-note {{the previous iteration writes the same element}}
    }
  }
}

void sameRow(float *Row, int Height, int Width) {
  // expected-warning@+2 {{every iteration writes the same element of 'Row'}}
  // expected-note@+1 {{hint: give each iteration its own element}}
  [[parallel]] for (int Y = 0; Y < Height; ++Y) {
    for (int X = 0; X < Width; ++X)
      Row[X] = Y; // expected-note {{it is written here}}
  }
}

void runningSum(int *Out, const int *In, int N) {
  int Sum = 0;
  // expected-warning@+2 {{depend on each other through 'Sum'}}
  // expected-note@+1 {{hint: this is a running total}}
  [[parallel]] for (int I = 0; I < N; ++I) {
    Sum += In[I]; // expected-note {{one iteration writes 'Sum' here}}
    Out[I] = Sum; // expected-note {{a later iteration uses that value here}}
  }
}

void falsePromise(float *A, int N) {
  // expected-warning@+3 {{depend on each other through 'A'}}
  // expected-note@+2 {{cannot hold for this loop}}
  // expected-note@+1 {{hint}}
  [[parallel, parloop::independent]] for (int I = 1; I < N; ++I)
    A[I] = A[I - 1]; // expected-note 2 {{iteration}}
}

// Only the launch can tell about these.
void leftToTheLaunch(float *A, const float *Old, const int *Mask, int N) {
  [[parallel]] for (int I = 1; I < N; ++I) A[I] = Old[I - 1];
  [[parallel]] for (int I = 0; I < N; ++I) A[I] = A[I + N];
  [[parallel]] for (int I = 1; I < N; ++I) if (Mask[I]) A[I] = A[I - 1];
  [[parallel]] for (int I = 1; I < N; I += 2) A[I] = A[I - 1];
}
