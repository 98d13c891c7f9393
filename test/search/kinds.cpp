// Searches give the sequential answer, and leave every variable as the original loop would.
// RUN: %check-run --build 'cpu,opencl,auto,sequential,cpu-verify -O2' --build 'cpu,opencl -O0' %s
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

constexpr int N = 700'000;
static std::vector<int> Keys(N), Out(N);

static unsigned digest() {
  unsigned Hash = 0;
  for (int Value : Out)
    Hash = Hash * 31 + Value;
  return Hash;
}

static void byBreak(int Wanted) {
  int I, Odd = 1, Last = -1;
  long Sum = 0;
  [[parallel]] for (I = 0; I < N; ++I, Odd += 2) { // expect: parallel
    Sum += Keys[I];
    if (Keys[I] == Wanted) {
      std::printf("found, ");
      break;
    }
    Last = Keys[I];
  }
  std::printf("break %d %d %d %ld\n", I, Odd, Last, Sum);
}

static std::string byReturn(int Wanted) {
  [[parallel]] for (int I = N - 1, Steps = 0; I >= 0; --I, ++Steps) // expect: parallel
    for (int Offset = 0; Offset < 3; ++Offset)
      if (Keys[I] + Offset == Wanted)
        return std::to_string(Steps) + " and " + std::to_string(Offset);
  return "nothing";
}

static const int *inRange(int Wanted) {
  [[parallel]] for (const int &Key : Keys) if (Key == Wanted) return &Key; // expect: parallel
  return Keys.data() + N;
}

static void byGoto(int Wanted) {
  unsigned long Left = N;
  [[parallel]] while (Left-- > 0) if (Keys[Left] == Wanted) goto found; // expect: parallel
  std::printf("not ");
found:
  std::printf("goto %lu\n", Left);
}

static void byFlags(int Wanted) {
  int I = 0;
  bool Found = false;
  [[parallel]] for (; !Found && I < N; ++I) Found = Keys[I] == Wanted; // expect: parallel
  std::printf("flag %d %d", Found, I);

  int Good = 1, Count = 0;
  [[parallel]] for (I = 0; I < N && Good; ++I) { // expect: parallel
    Count += Keys[I] % 3 == 0;
    if (Keys[I] == Wanted)
      Good = 0;
  }
  std::printf(" %d %d %d", Good, I, Count);

  int At = -1;
  [[parallel]] for (I = 0; I < N; ++I) if (At < 0 && Keys[I] == Wanted) At = I; // expect: parallel
  std::printf(" %d %d", At, I);

  At = N;
  [[parallel]] for (I = 0; I < N; ++I) // expect: parallel
    At = At == N && Keys[I] == Wanted ? I : At;
  std::printf(" %d", At);

  const int *Hit = nullptr;
  [[parallel]] for (int K = 0, Done = 0; K < N; ++K) { // expect: parallel
    if (Done)
      continue;
    if (Keys[K] == Wanted)
      Done = 1, Hit = &Keys[K];
  }
  std::printf(" %d\n", Hit ? static_cast<int>(Hit - Keys.data()) : -1);
}

static void byCondition(int Wanted) {
  int I = 0, Key = 0;
  [[parallel]] while (I < N && (Key = Keys[I]) != Wanted)++ I; // expect: parallel
  std::printf("condition %d %d\n", I, Key);
}

static void afterWriting(int Wanted) {
  int I = 0;
  [[parallel]] for (; I < N; ++I) { // expect: parallel
    Out[I] += Keys[I];
    if (Keys[I] == Wanted)
      break;
    Out[I] ^= 5;
  }
  std::printf("writes %d %u\n", I, digest());
}

/// The rows after the match have been freed, or were never there.
static void inRows(int Wanted) {
  std::vector<const int *> Rows(7000, reinterpret_cast<const int *>(64));
  int Count = Wanted < 0 ? 7000 : Wanted / 700 + 1;
  for (int Row = 0; Row < Count; ++Row)
    Rows[Row] = &Keys[100 * Row];
  int Row = 0;
  [[parallel]] for (; Row < 7000; ++Row) // expect: parallel
    for (int Column = 0; Column < 100; ++Column)
      if (Rows[Row][Column] == Wanted)
        goto found;
found:
  std::printf("row %d\n", Row);
}

static int stepsOf(unsigned long X) {
  int Steps = 0;
  for (; X != 1; ++Steps)
    X = X % 2 ? 3 * X + 1 : X / 2;
  return Steps;
}

static int withoutBound(int Steps) {
  [[parallel]] for (int I = 1;; ++I) if (stepsOf(I) >= Steps) return I; // expect: parallel
}

int main() {
  for (int I = 0; I < N; ++I)
    Keys[I] = I % 600'000 * 7;
  for (int At : {0, 10, 1024, 99'999, 599'999, -1}) {
    int Wanted = 7 * At;
    byBreak(Wanted);
    std::printf("return %s\n", byReturn(Wanted + 1).c_str());
    std::printf("range %d\n", static_cast<int>(inRange(Wanted) - Keys.data()));
    byGoto(Wanted);
    byFlags(Wanted);
    byCondition(Wanted);
    afterWriting(Wanted);
    inRows(Wanted);
  }
  std::printf("steps %d %d\n", withoutBound(5), withoutBound(330));
}
