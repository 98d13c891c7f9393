// Loops for which a likely guess is wrong, so that the launch must turn their nests down.
// RUN: %check-run --build 'opencl,cpu -O2' %s
#include "Inputs/data.h"

// The first and last rows are the shortest. In a long one, only the last columns have any depth.
void teeth(int N, int *Out) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Skip = (I & 1) * 8;
    for (int J = 0; J < Skip + 6; ++J)
      for (int K = 0; K < J - Skip; ++K)
        Out[(I * 16 + J) * 16 + K] = I + J + K;
  }
}

void guardedTeeth(int N, int *Out) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = 0; J < I % 2 + 6; ++J)
      for (int K = 0; K < J - 5 * (I & 1); ++K)
        Out[(I * 16 + J) * 16 + K] = I + J + K;
}

// The first two loops look equally long.
void siblings(int N, int From, int To, int Few, int *A, int *B, int *C) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    for (unsigned J = From; J < static_cast<unsigned>(To); ++J)
      A[I * 100 + J] = 1;
    for (int J = From; J < To; ++J)
      B[I * 100 + J + 20] = 2;
    for (int J = 0; J < Few; ++J)
      C[I * 100 + J] = 3;
  }
}

// In place, it reads the zero that it has stored.
void cleared(int N, int Count, int *Out, const int *In, const int *W) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    Out[I] = 0;
    int X = In[I];
    for (int K = 0; K < Count; ++K)
      Out[I] += (X + K) * (X + W[K]);
  }
}

int main() {
  for (auto *Fill : {teeth, guardedTeeth}) {
    std::vector<int> Out(33 * 256);
    Fill(33, Out.data());
    show(Out);
  }
  std::vector<int> A(1000), B = A, C = A;
  siblings(10, -3, 70, 20, A.data(), B.data(), C.data());
  show(B);
  A = numbers<int>(100, 1);
  cleared(100, 20, A.data(), A.data(), numbers<int>(20, 2).data());
  show(A);
}
