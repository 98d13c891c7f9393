// RUN: %check-run --build 'cpu,auto -O2' --build 'cpu -O0' %s
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

[[gnu::weak]] double hidden(int i) { return (i * 7919 % 1009) / 8.0 - 20; }

[[gnu::weak]] int deep(int i) {
  volatile char room[6 << 20];
  return room[i] = 1;
}

static void lengths(int n, int m, double a[n][m]) {
  typedef double Row[m];
  register int j;
  double scratch[m];
  int columns = m;
  m = 1;
  [[parallel, parloop::independent]] for (int i = 0; i < n; ++i) { // expect: threads
    Row own;
    double (*next)[columns] = &a[i];
    for (j = 0; j < columns; ++j)
      own[j] = scratch[j] = hidden(i + j);
    for (j = 0; j < columns; ++j)
      (*next)[j] = own[j] + scratch[columns - 1 - j] + sizeof(Row);
  }
}

[[gnu::weak]] void inner(double *row, int n) {
  [[parallel]] for (int j = 0; j < n; ++j) row[j] += j;
}

int main(void) {
  enum { N = 2000, M = 6 };
  static double a[N][M];
  lengths(N, M, a);
  double complex z = 1;
  char *names[N], text[32];
  [[parallel, parloop::independent]] for (int i = 0; i < N; ++i) { // expect: threads
    static const int primes[] = {2, 3, 5};
    snprintf(text, sizeof text, "%d", i * primes[i % 3]);
    names[i] = strdup(text);
    inner(a[i], M);
    if (i % 2)
      goto next;
    z += a[i][2] * I + deep(i);
  next:;
  }
  printf("%.3f %.3f %s %s\n", creal(z), cimag(z), names[77], text);

  // The caller's rounding applies, and it gets the flags and errno.
  fesetround(FE_UPWARD);
  feclearexcept(FE_ALL_EXCEPT);
  errno = 0;
  [[parallel, parloop::independent]] for (int i = 0; i < N; ++i) { // expect: threads
    a[i][0] = 1 / (hidden(i) + 0.1) + (i == N - 9 ? strtod("1e999", NULL) : 0);
  }
  int error = errno, overflow = fetestexcept(FE_OVERFLOW);
  fesetround(FE_TONEAREST);
  unsigned long bits = 0, word;
  for (int i = 0; i < N; ++i)
    memcpy(&word, a[i], 8), bits = bits * 31 + word;
  printf("%lx %d %d\n", bits, error == ERANGE, overflow != 0);
}
