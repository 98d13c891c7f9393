// Operands of tiles under guards: nothing is loaded that is not there, and a skipped step stays
// skipped, whatever the other factor is.
// RUN: %check-run --build 'opencl,oclgrind,opencl-chunks -O2' %s | FileCheck %s
#include "Inputs/data.h"

#include <cmath>

// The loop never reads the columns of W beyond Used, and the last row has none.
void shifted(int Rows, int N, int Taps, int Used, float *Out, const float *W, const float *In) {
  [[parallel]] for (int O = 0; O < Rows; ++O) // expect: parallel
    for (int X = 0; X < N; ++X) {
      float Sum = Out[O * N + X];
      for (int K = 0; K < Taps; ++K) {
        int At = X + K - 3;
        if (At < 0 || At >= N || K + X >= Used)
          continue;
        Sum += W[O * Taps + K] * In[At];
      }
      Out[O * N + X] = Sum;
    }
}

void paths(int N, int *Out, const int *A, const int *B) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < N; ++J) {
      int Best = 1000, Via = -1;
      for (int K = 0; K < N; ++K)
        if (A[I * N + K] != 0 && K != J && 24 / A[I * N + K] + B[K * N + J] < Best) {
          Best = 24 / A[I * N + K] + B[K * N + J];
          Via = K;
        }
      Out[I * N + J] = Best * 100 + Via;
    }
}

int main() {
  auto W = numbers<float>(4 * 21 + 17, 1), In = numbers<float>(37, 2);
  std::vector<float> Out(5 * 37, -0.0F);
  W[21] = INFINITY;
  for (float &Value : In)
    Value += 1;
  // CHECK: kernel shifted_{{[0-9]+}}_tiles
  shifted(5, 37, 21, 17, Out.data(), W.data(), In.data());
  show(Out);
  std::vector<int> Lengths(19 * 19);
  // CHECK: kernel paths_{{[0-9]+}}_tiles
  paths(19, Lengths.data(), numbers<int>(19 * 19, 3).data(), numbers<int>(19 * 19, 4).data());
  show(Lengths);
}
