// The iterations after the match may be invalid, and there may be billions of them.
// RUN: %check-run --build 'cpu,opencl,auto -O2' %s
#define _GNU_SOURCE
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

enum { Page = 4096, Count = 300 * Page };

static long length(const int *Values) {
  long I = 0;
  [[parallel]] for (; Values[I] != 0; ++I); // expect: parallel
  return I;
}

static int copy(int *To, const int *From) {
  [[parallel]] for (int I = 0; I < INT_MAX; ++I) { // expect: parallel
    if (From[I] == 0)
      return I;
    To[I] = From[I] + 1;
  }
  return -1;
}

static int divide(const int *Values, int Wanted) {
  [[parallel]] for (int I = 0; I < Count; ++I) if (1000000 / Values[I] == Wanted) return I; // expect: parallel
  return -1;
}

static int follow(const int *Values, const char *Table) {
  [[parallel]] for (int I = 0; I < Count; ++I) if (Table[Values[I]]) return I; // expect: parallel
  return -1;
}

static int halve(const int *Values) {
  [[parallel]] for (int I = 0; I < Count; ++I) { // expect: parallel
    int Odd = Values[I];
    while (Odd % 2 == 0)
      Odd /= 2;
    if (Odd == 7)
      return I;
  }
  return -1;
}

static long early(void) {
  [[parallel]] for (long I = 0; I < 1L << 60; ++I) if (I * I % 1000 == 100) return I; // expect: parallel
  return -1;
}

static long idle(void) {
  long At = -1, I = 0;
  [[parallel]] for (; I < 1L << 29; ++I) if (At == -1 && I * I % 1000 == 100) At = I; // expect: parallel
  return At + I;
}

/// Its last element is the last before an inaccessible page.
static int *fenced(void) {
  char *Block = mmap(0, Count * sizeof(int) + Page, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(Block + Count * sizeof(int), Page, PROT_NONE);
  return (int *)Block;
}

int main(void) {
  int *Values = fenced(), *Copy = fenced();
  for (int I = 0; I < Count - 1; ++I)
    Values[I] = 3;
  printf("%ld %ld\n", length(Values), length(Values + Count - 50));
  printf("%d", copy(Copy, Values));
  printf(" %d %d\n", Copy[Count - 2], Copy[Count - 1]);

  static char Table[8] = {[7] = 1};
  Values[5000] = 7;
  for (int I = 5001; I < Count; ++I)
    Values[I] = 0;
  printf("%d %d\n", divide(Values, 1000000 / 7), halve(Values));
  for (int I = 5001; I < Count; ++I)
    Values[I] = INT_MIN + I;
  printf("%d\n", follow(Values, Table));
  printf("%ld %ld\n", early(), idle());
}
