// Inner loops get threads, or at least leave the others theirs, however their bounds are written.
// RUN: %check-run --build 'opencl,oclgrind,cpu,random -O2' %s
// RUN: %cc -O2 %s -o %t
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_TUNING=always PARLOOP_LOG=launches %t 2>&1 | FileCheck %s
#include <limits.h>
#include <stdio.h>

#define MIN(X, Y) ((X) < (Y) ? (X) : (Y))
#define MAX(X, Y) ((X) < (Y) ? (Y) : (X))

enum { Size = 2000 };
static float A[Size], C[Size];

static void report(const char *Name) {
  double Total = 0;
  for (int I = 0; I < Size; ++I) {
    Total += C[I] * (I % 101 + 1.0);
    A[I] = I * 7 % 5, C[I] = I % 3;
  }
  printf("%s %.1f\n", Name, Total);
}

// CHECK: kernel two_tests_{{[0-9]+}}_
static void two_tests(int N) {
  [[parallel]] for (int I0 = 0; I0 < N; I0 += 8) // expect: parallel
    for (int I = I0; I < I0 + 8 && I < N; ++I)
      for (int J = 0; J < N; ++J)
        C[J * N + I] += A[I * N + J];
}

// CHECK: kernel offsets_{{[0-9]+}}_
static void offsets(size_t N) {
  [[parallel]] for (size_t I0 = 0; I0 < N; I0 += 8) // expect: parallel
    for (size_t I = 0; I < 8 && I0 + I < N; ++I)
      for (size_t J = 0; J < N; ++J)
        C[J * N + I0 + I] += A[(I0 + I) * N + J];
}

// The first and the last row are the short ones.
// CHECK: kernel chequered_{{[0-9]+}}_
static void chequered(size_t N) {
  [[parallel]] for (size_t I = 1; I < N - 1; ++I) // expect: parallel
    for (size_t J = 1 + (I & 1); J < N - 1; J += 2)
      C[I * N + J] += A[I * N + J - 1] + A[I * N + J + 1];
}

// CHECK: kernel band_{{[0-9]+}}_
static void band(int N, int Width) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = MAX(I - Width, 0); J < MIN(I + Width + 1, N); ++J)
      C[I * N + J] += A[I] * A[J];
}

// CHECK: kernel downwards_{{[0-9]+}}_
static void downwards(long N) {
  [[parallel]] for (long I = 0; I < N; ++I) // expect: parallel
    for (long J = I; J >= 0; --J)
      C[I * N + J] += A[J];
}

// A step that is known only at launch may also point away from the bound.
// CHECK: kernel dealt_{{[0-9]+}}_
// CHECK: kernel dealt_{{[0-9]+}},
static void dealt(int Hands, int Step, int N) {
  [[parallel]] for (int Hand = 0; Hand < Hands; ++Hand) // expect: parallel
    for (int J = Hand; J < N; J += Step)
      C[J] += A[J];
}

// With the second bound, the counter wraps before its test can fail.
// CHECK: kernel wraps_{{[0-9]+}}_
// CHECK: kernel wraps_{{[0-9]+}},
static void wraps(int N, unsigned Last) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    unsigned U = Last - I;
    for (int J = 0; J < N && U <= Last; ++J, U += 2)
      C[I * N + J] += U % 7;
  }
}

// The second bound may be read only if the first test holds.
static void guarded(int N, const int *Ends) {
  [[parallel]] for (int I = 0; I < N; ++I) // expect: parallel
    for (int J = I; J < 2 && J < Ends[I]; ++J)
      C[I * N + J] += A[J];
}

int main(void) {
  report("start");
  two_tests(19), report("two tests");
  offsets(19), report("offsets");
  chequered(33), report("chequered");
  band(37, 6), report("band");
  downwards(35), report("downwards");
  dealt(7, 7, 999), report("dealt");
  dealt(7, 0, 0), report("not dealt");
  wraps(21, 1000), report("does not wrap");
  wraps(21, UINT_MAX), report("wraps");
  guarded(21, (int[]){1, 5}), report("guarded");
}
