// RUN: %cc --explain -fsyntax-only %s 2>&1 | FileCheck %s
#include <assert.h>

float Left[100], Right[100];

void proved(void) {
  // CHECK: :[[@LINE+2]]:{{.*}} remark: loop runs in parallel: its iterations are independent
  // CHECK: note: threads: over 'I'{{$}}
  [[parallel]] for (int I = 0; I < 100; ++I) Left[I] = Right[I];
}

float guarded(int *Bins, const int *Image, int Height, int Width) {
  float Sum = 0;
  // CHECK: :[[@LINE+9]]:{{.*}} remark: loop runs in parallel, guarded by checks at each launch
  // CHECK: note: threads: over 'Y', and over the inner 'X' where independent
  // CHECK: note: reductions: sum into 'Sum'
  // CHECK: note: updated atomically: 'Bins'
  // CHECK: note: read, so copied to the device: 'Image'
  // CHECK: note: written, so copied back: 'Bins'
  // CHECK: note: checked at launch: the number of iterations
  // CHECK: note: addresses checked as it runs: 'Bins'
  // CHECK: note: the original loop runs instead if an assertion fails on line [[@LINE+4]]
  [[parallel]] for (int Y = 0; Y < Height; ++Y) {
    for (int X = 0; X < Width; ++X) {
      int Level = Image[Y * Width + X];
      assert(Level >= 0);
      ++Bins[Level];
      Sum += Level;
    }
  }
  return Sum;
}

void tuned(float *Y, const float *A, const float *X, int N) {
  // CHECK: note: tuned, {{.*}}a team of threads for each inner loop, wide accesses
  [[parallel]] for (int I = 0; I < N; ++I) {
    for (int J = 0; J < N; ++J)
      Y[I] += A[I * N + J] * X[J];
  }
}
