// Tiles in which some results do not exist, or take fewer steps than others.
// RUN: %check-run --build 'opencl,oclgrind,opencl-slices -O2' %s | FileCheck %s
#include "Inputs/data.h"

// B has no row for the columns that no result is in.
template <class T> void below(int N, int Depth, T *C, const T *A, const T *B) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J)
      if (J + 5 <= I) {
        T Sum = 0;
        for (int K = 0; K < Depth; ++K)
          Sum += A[I * Depth + K] * B[J * Depth + K];
        C[I * N + J] = 3 * C[I * N + J] + Sum;
      }
}

template <class T> void causal(int Heads, int N, int Width, T *Out, const T *P, const T *V) {
  [[parallel]] for (int H = 0; H < Heads; ++H) // expect: parallel
    for (int I = 0; I < N; ++I)
      for (int D = 0; D < Width; ++D) {
        T Sum = 1;
        for (long K = 0; K < I; ++K)
          Sum += P[(H * N + I) * N + K] * V[(H * N + K) * Width + D];
        Out[(H * N + I) * Width + D] = Sum;
      }
}

void fromDiagonal(int N, int Width, unsigned *Out, const unsigned *A, const unsigned *B) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < Width; ++J) {
      unsigned Hash = 0;
      for (int K = I + 1; K < N; ++K)
        Hash = Hash * 31 + A[K * N + I] * B[K * Width + J] + K;
      Out[I * Width + J] = Hash;
    }
}

void factors(int N, float *Out, const float *L, const float *U) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      float Sum = 0;
      for (int K = 0; K <= (I < J ? I : J); ++K)
        Sum += L[I * N + K] * U[K * N + J];
      Out[I * N + J] = Sum;
    }
}

// The length follows from the batch, and the first thread has a result only in the first layer.
int scattered(unsigned Layers, unsigned N, unsigned Depth, int *Out, const int *A) {
  int Large = 0;
  [[parallel]] for (unsigned I = 0; I < N; ++I) // expect: parallel
    for (unsigned J = 0; J < N; ++J)
      for (unsigned L = 0; L < Layers; ++L)
        if ((L + I) % 3 == 0) {
          int Sum = 0;
          for (unsigned K = L; K < Depth; ++K)
            Sum += A[(K * Layers + L) * N + J] * A[I * Depth + K];
          Out[(L * N + I) * N + J] = Sum;
          Large += Sum > 150;
        }
  return Large;
}

int main() {
  auto C = numbers<float>(37 * 37, 1);
  // CHECK: kernel below_{{[0-9]+}}_tiles
  below(37, 18, C.data(), numbers<float>(37 * 18, 2).data(), numbers<float>(32 * 18, 3).data());
  show(C);
  std::vector<double> Mixed(2 * 35 * 3);
  // CHECK: kernel causal_{{[0-9]+}}_tiles
  causal(2, 35, 3, Mixed.data(), numbers<double>(2 * 35 * 35, 4).data(),
         numbers<double>((35 + 34) * 3, 5).data());
  show(Mixed);
  std::vector<unsigned> Hashes(53 * 5);
  // CHECK: kernel fromDiagonal_{{[0-9]+}}_tiles
  fromDiagonal(53, 5, Hashes.data(), numbers<unsigned>(53 * 53, 6).data(),
               numbers<unsigned>(53 * 5, 7).data());
  show(Hashes);
  // CHECK: kernel factors_{{[0-9]+}}_tiles
  factors(37, C.data(), numbers<float>(37 * 37, 8).data(), numbers<float>(37 * 37, 9).data());
  show(C);
  std::vector<int> Out(2 * 9 * 9);
  // CHECK: kernel scattered_{{[0-9]+}}_tiles
  std::printf("%d\n", scattered(2, 9, 10, Out.data(), numbers<int>(10 * 2 * 9, 10).data()));
  show(Out);
}
