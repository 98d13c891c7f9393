// A group takes a tile of a contraction. The inner loop keeps its order, so any recurrence will do.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices,opencl-chunks,random -O2' %s | FileCheck %s
#include "Inputs/data.h"

#include <algorithm>

template <class T> void product(int M, int N, int Depth, T *C, const T *A, const T *B) {
  [[parallel]] for (int I = 0; I < M; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      C[I * N + J] *= 2;
      for (int K = 0; K < Depth; ++K)
        C[I * N + J] += A[I * Depth + K] * B[K * N + J];
    }
}

void distances(int Layers, int N, int Depth, unsigned *Out, const unsigned char *Points) {
  [[parallel]] for (int L = 0; L < Layers; ++L) // expect: parallel
    for (int I = 0; I < N; ++I)
      for (int J = 0; J < N; ++J) {
        unsigned Hash = I, Nearest = 99;
        for (int K = 0; K < Depth; ++K) {
          int Gap = Points[(L * N + I) * Depth + K] - Points[(L * N + J) * Depth + K];
          Hash = Hash * 31 + Gap * K;
          Nearest = std::min<unsigned>(Nearest, Gap * Gap);
        }
        Out[(L * N + I) * N + J] = Hash + Nearest + J;
      }
}

int main() {
  auto C = numbers<float>(131 * 5, 1);
  // CHECK: kernel product_{{[0-9]+}}_tiles
  product(131, 5, 19, C.data(), numbers<float>(131 * 19, 2).data(),
          numbers<float>(19 * 5, 3).data());
  show(C);
  auto D = numbers<double>(7 * 70, 4);
  // CHECK: kernel product_{{[0-9]+}}_tiles
  product(7, 70, 8, D.data(), numbers<double>(7 * 8, 5).data(), numbers<double>(8 * 70, 6).data());
  show(D);
  std::vector<unsigned> Out(2 * 9 * 9);
  // CHECK: kernel distances_{{[0-9]+}}_tiles
  distances(2, 9, 11, Out.data(), numbers<unsigned char>(2 * 9 * 11, 7).data());
  show(Out);
}
