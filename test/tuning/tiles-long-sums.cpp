// A few results with a long sum are cut into pieces, unless the sum must keep its order.
// RUN: %check-run --build 'opencl,opencl-slices -O2' %s | FileCheck %s
#include "Inputs/data.h"

void gram(int N, int Depth, float *G, const float *X) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J <= I; ++J)
      for (int K = 0; K < Depth; ++K)
        G[I * N + J] += X[K * N + I] * X[K * N + J];
}

void hashes(int N, int Depth, unsigned *Out, const unsigned *X) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J)
      for (int K = 0; K < Depth; ++K)
        Out[I * N + J] = 3 * Out[I * N + J] + X[K * N + I] * X[K * N + J];
}

// The first launch inspects the stores, with sums that are not cut.
void scattered(int N, int Depth, float *Out, int *Marks, const float *X, const int *Row) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      float Sum = 0;
      if (J % 2) {
        Marks[I * N + J] = 1;
        Sum = X[J];
      }
      for (int K = 0; K < Depth; ++K)
        Sum += X[I * Depth + K] / 7 * X[J * Depth + K];
      Out[Row[I] * N + J] = Sum;
    }
}

int main() {
  constexpr int N = 7, Depth = 2111;
  auto G = numbers<float>(N * N, 1), X = numbers<float>(Depth * N, 2);
  // CHECK: kernel gram_{{[0-9]+}}_part
  gram(N, Depth, G.data(), X.data());
  show(G);
  // In order, the sum of columns 1 and 0 stays finite, but that of its last piece does not.
  X.assign(X.size(), 0);
  for (int K : {0, Depth - 2, Depth - 1}) {
    X[K * N] = 0x1p60F;
    X[K * N + 1] = K == 0 ? -0x1p67F : 0x1p67F;
  }
  gram(N, Depth, G.data(), X.data());
  std::printf("%g\n", G[N]);
  std::vector<unsigned> Out(N * N);
  // CHECK: kernel hashes_{{[0-9]+}}_tiles
  hashes(N, Depth, Out.data(), numbers<unsigned>(Depth * N, 3).data());
  show(Out);

  X = numbers<float>(Depth * N, 4, 1000);
  std::vector<int> Marks(N * N), Row = {3, 1, 6, 0, 5, 2, 4};
  scattered(N, Depth, G.data(), Marks.data(), X.data(), Row.data());
  std::vector<float> First = G;
  // CHECK: kernel scattered_{{[0-9]+}}_part
  scattered(N, Depth, G.data(), Marks.data(), X.data(), Row.data());
  std::printf("%s\n", G == First ? "same" : "different");
}
