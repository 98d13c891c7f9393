// Arrays whose sizes follow from the data or the counter get room that grows until it is enough.
// RUN: %check-run --build 'cpu,opencl,opencl-verify,auto -O2' %s
#include <stdio.h>
#include <stdlib.h>

enum { N = 200 };
static int Length[N];
static long Out[N];

static void show(const char *Title) {
  unsigned long Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum = Sum * 31 + Out[I];
  printf("%s %lu\n", Title, Sum);
}

static void byData(void) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    long Own[Length[I] + 1];
    for (int K = 0; K <= Length[I]; ++K)
      Own[K] = K ^ I;
    for (int K = 0; K <= Length[I]; ++K)
      Out[I] += Own[Length[I] - K] * K;
  }
}

static void byCounter(int Scale) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    char Own[I * Scale + 1];
    for (int K = 0; K <= I * Scale; ++K)
      Own[K] = (char)(K % 100);
    for (int K = 0; K <= I * Scale; K += 3)
      Out[I] += Own[I * Scale - K];
  }
}

// Nothing looks at the list afterwards, so iterations may fill different amounts of it.
static void filtered(int Most) {
  int *List = malloc(Most * sizeof *List);
  if (!List)
    return;
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Count = 0;
    for (int K = 0; K < Most; ++K)
      if (K % (Length[I] % 7 + 1) == 0)
        List[Count++] = K;
    for (int K = 0; K < Count; ++K)
      Out[I] += List[Count - 1 - K] % (K + 1);
  }
  free(List);
}

// Here something does.
static void filteredAndRead(int Most) {
  int *List = calloc(Most, sizeof *List);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: any
    int Count = 0;
    for (int K = 0; K < Most; ++K)
      if (K % (I % 7 + 1) == 0)
        List[Count++] = K + I;
    Out[I] += List[Count / 2];
  }
  printf("last %d %d\n", List[0], List[Most - 1]);
  free(List);
}

static void counted(int *Bins, int Count) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    for (int K = 0; K < Count; ++K)
      Bins[K] = 0;
    for (int K = 0; K < 50; ++K)
      ++Bins[(Length[(I + K) % N] * 7 + K) % Count];
    for (int K = 0; K < Count; ++K)
      Out[I] += Bins[K] * Bins[K] * K;
  }
}

// The rehearsal of the second array ends where the first outgrows its room, and must be repeated.
static void beside(int *First, int *Second, int Count) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    for (int K = 0; K < Count; ++K)
      First[K] = K + I;
    for (int K = 0; K < Count; ++K)
      Second[K ^ 1] = First[K] % 7;
    Out[I] += Second[Count / 2];
  }
}

int main(void) {
  static int Bins[9000], Other[9000];
  for (int Scale = 1; Scale <= 100; Scale *= 10) {
    for (int I = 0; I < N; ++I)
      Length[I] = I * 37 % 101 * Scale;
    byData(), show("data");
    byCounter(Scale), show("counter");
    filtered(70 * Scale), show("filtered");
    filteredAndRead(70 * Scale), show("read");
    counted(Bins, 90 * Scale), show("counted");
    beside(Bins, Other, 90 * Scale), show("beside");
    printf("other %d\n", Other[90 * Scale - 1]);
    printf("bins %d %d\n", Bins[3], Bins[90 * Scale - 1]);
  }
}
