// The launch takes the tile that the counts fill best. Oclgrind has one compute unit.
// RUN: %check-run --build 'oclgrind,opencl -O2' %s | FileCheck %s
// RUN: %if cuda %{ %check-run --build 'cuda -O2' %s %}
#include "Inputs/data.h"

template <class T> void product(int M, int N, int Depth) {
  auto A = numbers<T>(M * Depth, 1), B = numbers<T>(Depth * N, 2), C = numbers<T>(M * N, 3);
  [[parallel]] for (int I = 0; I < M; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      T Sum = 0;
      for (int K = 0; K < Depth; ++K)
        Sum += 2 * A[I * Depth + K] * B[K * N + J];
      C[I * N + J] -= Sum;
    }
  show(C);
}

int main() {
  // CHECK: kernel product_{{[0-9]+}}_tiles128,
  product<float>(123, 125, 9);
  // CHECK-NEXT: kernel product_{{[0-9]+}}_tiles64,
  product<float>(61, 59, 19);
  // CHECK-NEXT: kernel product_{{[0-9]+}}_tiles32,
  product<float>(3, 70, 35);
  // CHECK-NEXT: kernel product_{{[0-9]+}}_tiles128,
  product<double>(123, 61, 9);
  // CHECK-NEXT: kernel product_{{[0-9]+}}_tiles64,
  product<double>(61, 59, 19);
  // CHECK-NEXT: kernel product_{{[0-9]+}}_tiles32,
  product<double>(29, 3, 35);
}
