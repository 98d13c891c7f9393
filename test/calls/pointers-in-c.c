// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0' %s
#include <math.h>
#include <stdio.h>

enum { N = 500 };
static double Out[N];

struct Rule {
  double (*Height)(double, void *);
  void *Data;
};

static double line(double X, void *Slope) { return *(double *)Slope * X; }
static double wave(double X, void *Unused) { return sin(X); }
static double steps(double X, void *Self) {
  const struct Rule *Inner = Self;
  return X < 1 ? X : (*Inner->Height)(X / 2, Inner->Data) + 1;
}

static int byValue(const void *A, const void *B) { return *(const int *)A - *(const int *)B; }
static int reversed(const void *A, const void *B) { return byValue(B, A); }
static int least(const int *All, int Count, int (*Order)(const void *, const void *)) {
  if (Count == 1)
    return *All;
  int First = least(All, Count / 2, Order), Second = least(All + Count / 2, Count - Count / 2, Order);
  return Order(&First, &Second) <= 0 ? First : Second;
}

static void note(int Verbose, const char *Format, ...) {
  if (!Verbose)
    return;
  __builtin_va_list Rest;
  __builtin_va_start(Rest, Format);
  vprintf(Format, Rest);
  __builtin_va_end(Rest);
}

static void tabulate(const struct Rule *R, int Verbose) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    Out[I] = R->Height(I, R->Data);
    note(Verbose && I < 2, "at %d\n", I);
  }
  printf("%.6f %.6f\n", Out[3], Out[N - 1]);
}

int main(void) {
  double Slope = 1.5;
  struct Rule Rules[] = {{line, &Slope}, {wave, NULL}, {steps, &Rules[0]}, {steps, &Rules[3]}};
  for (int K = 0; K < 4; ++K)
    tabulate(&Rules[K], K == 1);

  int Values[N + 20];
  for (int I = 0; I < N + 20; ++I)
    Values[I] = I * 37 % 101;
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    Out[I] = least(Values + I, 1 + I % 20, I % 2 ? byValue : reversed);
  printf("%.1f %.1f\n", Out[117], Out[118]);
}
