// Outside arrays that every iteration uses alike, at sizes that change between launches. All that
// the loops leave in them is printed.
// RUN: %check-run --build 'cpu,opencl,cpu-verify,opencl-verify,auto -O2' %s
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Rows = 70, Most = 5000 };
static long Data[Rows][Most];

static void show(const char *Title, const long *Work, int Count) {
  unsigned long Sum = 0;
  for (int R = 0; R < Rows; ++R)
    for (int C = 0; C < Most; ++C)
      Sum = Sum * 31 + Data[R][C];
  for (int K = 0; K < Count; ++K)
    Sum = Sum * 31 + Work[K];
  printf("%s %lu\n", Title, Sum);
}

// It leaves gaps, and reads elements on both sides that were set before the loop.
static void withGaps(long *Work, int N) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    for (int K = 1; K < N - 1; K += 2)
      Work[K] = Data[R][K] % 1000;
    for (int K = 1; K < N - 1; ++K)
      Data[R][K] = Work[K - 1] + 2 * Work[K] + Work[K + 1];
  }
}

static void aroundTheMiddle(long *Middle, int Radius) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    for (int K = 0; K <= Radius; ++K)
      Middle[K] = Middle[-K] = Data[R][K] % 97 + K;
    for (int K = -Radius; K <= Radius; ++K)
      Data[R][K + Radius] += Middle[K];
  }
}

static void onBothSidesOfATest(long *Work, int N) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    for (int K = 0; K < N; ++K) {
      if (Data[R][K] % 3 == 0) {
        Data[R][K] += 1;
        Work[K] = R;
      } else {
        Work[K] = Data[R][K] % 11;
      }
    }
    for (int K = 0; K < N; ++K)
      if (Work[K] > 5)
        Work[K] = Work[N - 1 - K];
    if (Work[0] == 2)
      continue;
    for (int K = 0; K < N && Work[K] != 7; ++K)
      Data[R][K] -= Work[K];
  }
}

static void swapped(long *Front, long *Back, int N, int Rounds) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    long *From = Front, *To = Back;
    memcpy(From, Data[R], N * sizeof *From);
    for (int Round = 0; Round < Rounds; ++Round) {
      for (int K = 0; K < N; ++K)
        To[K] = (From[K] + From[(K + 1) % N]) % 1009;
      long *Old = From;
      From = To, To = Old;
    }
    memcpy(Data[R], From, N * sizeof *From);
  }
}

static void byRelativeIndex(long *All, long *Work, int N) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    int First = R * Most;
    for (int X = First; X < First + N; ++X)
      Work[X - First] = All[X] % 13;
    for (int X = First; X < First + N; ++X)
      All[X] += Work[N - 1 - (X - First)];
  }
}

static void forEachBlock(long *Work, int N, int Blocks) {
  [[parallel]] for (int R = 0; R < Rows; ++R) // expect: parallel
    for (int Block = 0; Block < Blocks; ++Block) {
      Work[N] = Block;
      for (int K = N - 1; K >= 0; --K)
        Work[K] = (Work[K + 1] + Data[R][Block * N + K]) % 101;
      Data[R][Block * N] = Work[0];
    }
}

// Whether it carries a value depends on the launch.
static void shifted(long *Work, int N, int Shift) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: parallel
    for (int K = 0; K < N; ++K) {
      Work[K] = Data[R][K] % 17;
      Data[R][K] += Work[K + Shift];
    }
  }
}

static void carried(long *Work, int N) {
  [[parallel]] for (int R = 0; R < Rows; ++R) { // expect: sequential
    Work[0] = R;
    for (int K = 1; K < N; ++K)
      if (Data[R][K] % 2)
        Work[K] = R;
    for (int K = 0; K < N; ++K)
      Data[R][K] += Work[K];
  }
}

int main(void) {
  long *Work = malloc(2 * Most * sizeof *Work);
  for (int K = 0; K < 2 * Most; ++K)
    Work[K] = K % 29;
  for (int R = 0; R < Rows; ++R)
    for (int C = 0; C < Most; ++C)
      Data[R][C] = (R * 7919 + C * 31) % 1013;
  const int Sizes[] = {37, 0, Most, 1, 37};
  for (int Turn = 0; Turn < 5; ++Turn) {
    int N = Sizes[Turn];
    withGaps(Work, N), show("gaps", Work, 2 * Most);
    aroundTheMiddle(Work + Most, N / 3), show("middle", Work, 2 * Most);
    onBothSidesOfATest(Work, N), show("sides", Work, 2 * Most);
    swapped(Work, Work + Most, N, Turn + 1), show("swapped", Work, 2 * Most);
    byRelativeIndex((long *)Data, Work, N), show("relative", Work, 2 * Most);
    forEachBlock(Work, N / 4, 3), show("blocks", Work, 2 * Most);
  }
  for (int Shift = 0; Shift <= 40; Shift += 20)
    shifted(Work, 40, Shift), show("shifted", Work, 2 * Most);
  carried(Work, 40), show("carried", Work, 2 * Most);
  // The scratch array is also a row of the data.
  withGaps(Data[Rows - 1], 50), show("aliased", Work, 0);
  swapped(Work, Work + 10, 50, 3), show("overlapping", Work, 2 * Most);
  free(Work);
}
