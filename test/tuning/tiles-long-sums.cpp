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
}
