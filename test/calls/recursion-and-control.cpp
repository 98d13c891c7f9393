// Calls that are resumed inside loops, switches and other recursions.
// RUN: %check-run --build 'cpu,opencl -O2' %s
#include "Inputs/report.h"

#include <algorithm>
#include <complex>
#include <cstdio>
#include <optional>
#include <string_view>
#include <vector>

constexpr int N = 300;
static long Out[N];

struct Parser {
  const char *At;
  long X;

  long atom() {
    switch (char Next = *At++) {
    case '(': {
      long Inner = sum();
      ++At;
      return Inner;
    }
    case '-':
      return -atom();
    case 'x':
      return X;
    default:
      return Next - '0';
    }
  }
  long product() {
    long Value = atom();
    while (*At == '*')
      ++At, Value = Value * atom() % 10007;
    return Value;
  }
  long sum() {
    long Value = product();
    for (;;) {
      if (*At == '+')
        ++At, Value += product();
      else if (*At == '-')
        ++At, Value -= product();
      else
        return Value;
    }
  }
};

static int tangle(int X, int &Visits) {
  ++Visits;
  int Total = 0, Round = 0;
  do {
    for (int K = X / 3; K > 0; K -= tangle(K / 4, Visits) % 3 + 4) {
      if (K % 5 == 0)
        continue;
      if (tangle(K / 2, Visits) % 11 == 3)
        goto Done;
      Total += K;
    }
  } while (++Round < 2 && X > 1 && tangle(X / 8, Visits) % 2);
  Total += 100;
Done:
  return Total + Round;
}

static void mergeSort(int *First, int *Spare, int Count) {
  if (Count < 2)
    return;
  int Half = Count / 2;
  mergeSort(First, Spare, Half);
  mergeSort(First + Half, Spare, Count - Half);
  std::merge(First, First + Half, First + Half, First + Count, Spare);
  std::copy(Spare, Spare + Count, First);
}

static long determinant(const long (&M)[4][4], int Size) {
  if (Size == 1)
    return M[0][0];
  long Sum = 0, Minor[4][4];
  for (int Skipped = 0; Skipped < Size; ++Skipped) {
    for (int R = 1; R < Size; ++R)
      for (int C = 0; C + 1 < Size; ++C)
        Minor[R - 1][C] = M[R][C + (C >= Skipped)];
    Sum += (Skipped % 2 ? -1 : 1) * M[0][Skipped] * determinant(Minor, Size - 1);
  }
  return Sum;
}

static std::complex<double> raise(std::complex<double> Z, int Power) {
  return Power == 0 ? 1 : Power % 2 ? Z * raise(Z, Power - 1) : raise(Z * Z, Power / 2);
}

static std::optional<int> find(const std::vector<int> &Heap, size_t At, int Key) {
  if (At >= Heap.size() || Heap[At] > Key)
    return std::nullopt;
  if (Heap[At] == Key)
    return int(At);
  if (auto Left = find(Heap, 2 * At + 1, Key))
    return Left;
  return find(Heap, 2 * At + 2, Key);
}

static bool matches(std::string_view Text, std::string_view Pattern) {
  if (Pattern.empty())
    return Text.empty();
  if (Pattern[0] == '*')
    return matches(Text, Pattern.substr(1)) || (!Text.empty() && matches(Text.substr(1), Pattern));
  return !Text.empty() && Text[0] == Pattern[0] && matches(Text.substr(1), Pattern.substr(1));
}

static long ackermann(long M, long K) {
  return M == 0 ? K + 1 : ackermann(M - 1, K == 0 ? 1 : ackermann(M, K - 1));
}

static unsigned State;
static void stir(int X) {
  if (X == 0)
    return;
  stir(X / 2);
  State = State * 3 + X;
}

int main() {
  const char *Texts[] = {"x*(x+3)-(-(2*x-7)*(1+x))", "((x))", "9-x*x*-x"};
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = Parser{Texts[I % 3], I}.sum(); // expect: parallel
  report("parser", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Visits = 0;
    Out[I] = tangle(I, Visits) * 1000L;
    Out[I] += Visits;
  }
  report("tangle", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Values[21], Spare[21];
    for (int K = 0; K < 21; ++K)
      Values[K] = (I + 3) * K * K % 47;
    mergeSort(Values, Spare, 21);
    Out[I] = Values[I % 21];
  }
  report("merge", Out);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    long M[4][4];
    for (int K = 0; K < 16; ++K)
      M[K / 4][K % 4] = (I + K * K * K) % 13;
    Out[I] = determinant(M, 1 + I % 4);
  }
  report("determinant", Out);
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = long(raise({1, 1}, I % 40).real()); // expect: parallel
  report("complex", Out);
  std::vector<int> Heap(200);
  for (int K = 0; K < 200; ++K)
    Heap[K] = K + K / 2;
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = find(Heap, 0, I).value_or(-1); // expect: parallel
  report("optional", Out);
  std::string_view Text = "abracadabra abracadabra";
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = matches(Text.substr(I % 11, I / 11), "*a*ra");
  report("pattern", Out);
  [[parallel]] for (int I = 0; I < N; ++I) Out[I] = ackermann(I % 4, I % 3); // expect: parallel
  report("ackermann", Out);
  [[parallel]] for (int I = 0; I < N; ++I) stir(I); // expect: sequential
  std::printf("%u\n", State);
}
