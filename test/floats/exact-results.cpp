// A maths function gives the true value wherever that is representable. glibc does not, so the
// answers are made here by exact arithmetic.
// RUN: %cxx -O2 --require-parallel %s -o %t
// RUN: env PARLOOP_DEVICE=cpu %t && env PARLOOP_DEVICE=opencl %t
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t %}
// RUN: %if cuda %{ %cxx -O2 --math=libclc %s -o %t && env PARLOOP_DEVICE=cuda %t %}
#include <cmath>
#include <cstdio>
#include <limits>
#include <vector>

enum Function { Cbrt, Pow, Exp2, Exp10, Log2, Log10, Hypot, Tgamma, AtZero, AtOne };

static float tenTo(float X) { return exp10f(X); }
static double tenTo(double X) { return exp10(X); }

template <class T> T evaluate(Function F, T X, T Y) {
  using namespace std;
  switch (F) {
  case Cbrt: return cbrt(X);
  case Pow: return pow(X, Y);
  case Exp2: return exp2(X);
  case Exp10: return tenTo(X);
  case Log2: return log2(X);
  case Log10: return log10(X);
  case Hypot: return hypot(X, Y);
  case Tgamma: return tgamma(X);
  case AtZero: return exp(X) * cos(X) * cosh(X) * erfc(X);
  case AtOne: return fabs(log(X)) + acos(X) + acosh(X) + fabs(lgamma(X)) + fabs(lgamma(2 * X));
  }
  return 0;
}

template <class T> int countWrong() {
  using Limits = std::numeric_limits<T>;
  struct Case {
    Function F;
    T X, Y, Expected, Got;
  };
  std::vector<Case> Cases;
  // Long doubles hold every product below exactly, or else it is not representable.
  auto Add = [&](Function F, long double X, long double Y, long double Expected) {
    if (T(X) == X && T(Y) == Y && T(Expected) == Expected)
      Cases.push_back({F, T(X), T(Y), T(Expected), 0});
  };
  for (long double K = 1; K < 210'000; K += K < 3000 ? 1 : 37)
    for (long double Scale : {1.0L, -0x1p-45L, 0x1p30L, 0x1p-350L})
      Add(Cbrt, K * K * K * Scale * Scale * Scale, 0, K * Scale);
  for (long double K = 1; K < 300; ++K)
    for (long double Base : {K, K / 64, -K}) {
      long double Power = 1;
      for (int N = 0; N < 60 && T(Power) == Power && Power * Base / Base == Power; ++N) {
        Add(Pow, Base, N, Power);
        Add(Pow, Base * Base, N / 2.0L, std::fabs(Power));
        Add(Pow, Base * Base * Base * Base, N / 4.0L, std::fabs(Power));
        Power *= Base;
      }
    }
  for (int N = Limits::min_exponent - Limits::digits; N < Limits::max_exponent; ++N) {
    long double Power = std::ldexp(1.0L, N);
    Add(Exp2, N, 0, Power), Add(Log2, Power, 0, N);
    Add(Pow, 2, N, Power), Add(Pow, 0x1p-64L, -N / 64.0L, Power), Add(Pow, Power, -1, 1 / Power);
    Add(Hypot, 3 * Power, -4 * Power, 5 * Power);
  }
  long double Ten = 1, Factorial = 1;
  for (int N = 0; N < 25; Ten *= 10, Factorial *= ++N)
    Add(Exp10, N, 0, Ten), Add(Log10, Ten, 0, N), Add(Tgamma, N + 1, 0, Factorial);
  for (long double M = 2; M < 9e7; M = std::ceil(M * 1.03))
    for (long double N = 1; N < M; N = std::ceil(N * 1.4))
      Add(Hypot, M * M - N * N, 2 * M * N, M * M + N * N);
  Add(Hypot, INFINITY, 1, INFINITY), Add(Hypot, 0, 0, 0), Add(Hypot, 0, -7, 7);
  Add(AtZero, 0, 0, 1), Add(AtOne, 1, 0, 0);

  [[parallel]] for (std::size_t I = 0; I < Cases.size(); ++I)
    Cases[I].Got = evaluate(Cases[I].F, Cases[I].X, Cases[I].Y);
  int Wrong = 0;
  for (const Case &C : Cases)
    if (C.Got != C.Expected && ++Wrong < 20)
      std::printf("function %d of %a, %a is %a, not %a\n", C.F, C.X, C.Y, C.Got, C.Expected);
  std::printf("%d of %zu wrong\n", Wrong, Cases.size());
  return Wrong;
}

int main() { return countWrong<float>() + countWrong<double>() != 0; }
