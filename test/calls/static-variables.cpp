// A static that is initialized on first use is so by the original loop, in its turn.
// RUN: %check-run --build 'cpu,opencl,auto -O2' --build 'cpu -O0' %s
#include "Inputs/report.h"

#include <cstdio>
#include <vector>

constexpr int N = 3000;
static long Out[N];

static int announce(int Value) { return std::printf("set to %d\n", Value), Value; }

static int sinceFirst(int I) {
  static const int First = announce(I);
  return I - First;
}

template <int K> inline const std::vector<int> &table() {
  static const auto &Table = *new std::vector<int>(5, announce(K));
  return Table;
}

static void rarely() {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] += I % 1000 == 999 ? table<2>()[I % 5] : 1;
  report("rarely", Out);
}

int main(int Count, char **) {
  int Left = N;
  long Sum = 0;
  [[parallel]] while (Left-- > 7) Sum += Out[Left] = sinceFirst(Left); // expect: parallel
  std::printf("%d %ld\n", Left, Sum);

  int Next = 3;
  [[parallel]] for (long &Value : Out) { // expect: parallel
    static int Offset = announce(Next);
    Value += Offset + table<1>()[Next % 5];
    Next += 2;
  }
  report("in the body", Out);
  rarely();
  rarely();

  // The first iteration is also the last.
  auto Once = [](int I) {
    static int Value = announce(I);
    return Value;
  };
  [[parallel]] for (int I = 0; I < Count; ++I) Out[I] = Once(I + 4);
  report("once", Out);
}
