// What comes before and after the steps of a tile may be long, store, and add to a total.
// RUN: %check-run --build 'opencl,oclgrind -O2' %s | FileCheck %s
#include "Inputs/data.h"

void costly(int M, int N, int Depth, int *C, int *Old, const int *A, const int *B) {
  [[parallel]] for (int J = 0; J < N; ++J) // expect: parallel
    for (int I = 0; I < M; ++I) {
      int Sum = C[I * N + J], Scale = Sum % 3;
      Old[I * N + J] = Sum;
      for (int Rest = Sum; Rest > 0; Rest /= 2)
        ++Scale;
      for (int K = 0; K < Depth; ++K)
        Sum += Scale * A[K * M + I] * B[J * Depth + K];
      int Halvings = 0;
      for (; Sum > 1; Sum /= 2)
        ++Halvings;
      C[I * N + J] = Halvings + Scale;
    }
}

int countNear(int N, int Depth, const float *Points) {
  int Count = 0;
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      float Sum = 0;
      for (int K = 0; K < Depth; ++K) {
        float Gap = Points[I * Depth + K] - Points[J * Depth + K];
        Sum += Gap * Gap;
      }
      Count += Sum < 100;
    }
  return Count;
}

void behindPointers(int N, float *const *C, const float *const *A, const float *const *B) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      const float *Row = A[I];
      float Sum = 0;
      for (int K = 0; K < N; ++K)
        Sum += Row[K] * B[K][J];
      C[I][J] = Sum;
    }
}

int main() {
  auto C = numbers<int>(9 * 35, 1), Old = C;
  // CHECK: kernel costly_{{[0-9]+}}_tiles
  costly(9, 35, 17, C.data(), Old.data(), numbers<int>(17 * 9, 2).data(),
         numbers<int>(35 * 17, 3).data());
  show(C);
  show(Old);
  // CHECK: kernel countNear_{{[0-9]+}}_tiles
  std::printf("%d\n", countNear(35, 9, numbers<float>(35 * 9, 4).data()));

  constexpr int N = 19;
  auto In = numbers<float>(N * N, 5), Out = In;
  std::vector<float *> From(N), To(N);
  for (int I = 0; I < N; ++I) {
    From[I] = &In[I * 7 % N * N];
    To[I] = &Out[I * N];
  }
  // CHECK: kernel behindPointers_{{[0-9]+}}_tiles
  for (int Round = 0; Round < 2; ++Round)
    behindPointers(N, To.data(), From.data(), From.data());
  show(Out);
}
