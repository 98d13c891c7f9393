// A device takes over launches that the CPU has begun, with their sums, minima and bins, and gives
// back those that it is too slow for.
// RUN: %clangxx -O2 -w %s -o %t.plain && %t.plain > %t.right
// RUN: %cxx -O2 %s -o %t
// RUN: export PARLOOP_DEVICE=random && export PARLOOP_LOG=launches && export PARLOOP_TUNING=always
// RUN: env PARLOOP_THREADS=1 %t 2> %t.log | diff - %t.right
// RUN: FileCheck %s < %t.log
// RUN: env PARLOOP_THREADS=3 PARLOOP_MEMORY_LIMIT=200K %t 2> %t.log | diff - %t.right
// RUN: env PARLOOP_THREADS=3 PARLOOP_SLICE=1us %t 2> %t.log | diff - %t.right
#include "../tuning/Inputs/data.h"

int main(int Count, char **) {
  const int Side = 150 + Count, N = Side * Side;
  std::vector<int> A = numbers<int>(N, 1, 1000), Order(N), Bins(64), Out(N), Square(N);
  for (int I = 0; I < N; ++I)
    Order[I] = N - 1 - I;
  for (int Step = 0; Step < 40; ++Step) {
    long Sum = Step;
    int Least = 1000, First = -1, Last = -1;
    // CHECK-DAG: :[[@LINE+1]]: launch: {{.*}}, after {{[0-9]+}} iterations on cpu
    [[parallel]] for (int I = 0; I < N; ++I) {
      Out[I] = A[I] * Step + I;
      Sum += Out[I];
      if (A[I] < Least)
        Least = A[I], First = I;
      if (A[I] == Step && I < 100 * Step)
        Last = I;
      ++Bins[A[I] & 63];
    }
    std::printf("%ld %d %d %d\n", Sum, Least, First, Last);

    // CHECK-DAG: :[[@LINE+1]]: launch: {{.*}}, after {{[0-9]+}} iterations on cpu
    [[parallel]] for (int I = 0; I < N; ++I) {
      int Value = Out[I];
      while (Value > 999)
        Value /= 3;
      A[Order[I]] = Value;
    }

    [[parallel]] for (int Y = 0; Y < Side; ++Y)
      for (int X = 0; X < Side; ++X) {
        int Dot = 0;
        for (int K = 0; K < Side; ++K)
          Dot += A[Y * Side + K] * A[K * Side + X];
        Square[Y * Side + X] ^= Dot;
      }
  }
  show(A), show(Bins), show(Out), show(Square);
}
