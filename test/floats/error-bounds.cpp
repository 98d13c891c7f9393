// Measures each maths function against long double, and holds it to the manual's bound. Equal
// arguments must give equal results, wherever in the loop they are.
// RUN: %cxx -O2 --require-parallel %s -o %t
// RUN: env PARLOOP_DEVICE=cpu %t && env PARLOOP_DEVICE=opencl %t
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t %}
// RUN: %if cuda %{ %cxx -O2 --math=libclc %s -o %t && env PARLOOP_DEVICE=cuda %t %}
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

static float exp10(float X) { return exp10f(X); }
static long double exp10(long double X) { return exp10l(X); }
using namespace std;

// Each has its bound in ulps, and the range of its first argument.
#define FUNCTIONS(DO)                                                                              \
  DO(exp(X), 3, -80, 80) DO(exp2(X), 3, -120, 120) DO(exp10(X), 3, -35, 35)                        \
  DO(expm1(X), 3, -80, 80) DO(log(X), 3, 0, 1e6) DO(log2(X), 3, 0, 1e6) DO(log10(X), 3, 0, 1e6)    \
  DO(log1p(X), 2, -1, 1e6) DO(pow(X, Y), 16, 0, 100) DO(cbrt(X), 4, -1e9, 1e9)                     \
  DO(hypot(X, Y), 1, -100, 100) DO(sin(X), 4, -1e5, 1e5) DO(cos(X), 4, -1e5, 1e5)                  \
  DO(tan(X), 5, -1e5, 1e5) DO(asin(X), 4, -1, 1) DO(acos(X), 4, -1, 1) DO(atan(X), 5, -1e3, 1e3)   \
  DO(atan2(X, Y), 6, -100, 100) DO(sinh(X), 4, -80, 80) DO(cosh(X), 4, -80, 80)                    \
  DO(tanh(X), 5, -20, 20) DO(asinh(X), 4, -1e6, 1e6) DO(acosh(X), 4, 1, 1e6)                       \
  DO(atanh(X), 5, -1, 1) DO(erf(X), 16, -6, 6) DO(erfc(X), 16, -6, 9) DO(tgamma(X), 16, 0, 6)      \
  DO(lgamma(X), 16, 3, 1e4)

/// An odd number, so that the second copy of an argument is in another lane.
constexpr int Samples = 20'011;

template <class T> bool check() {
  struct Function {
    const char *Name;
    double Bound, Low, High;
    long double (*Reference)(long double, long double);
  };
#define DESCRIBE(CALL, ...) {#CALL, __VA_ARGS__, [](long double X, long double Y) { return CALL; }},
  const Function Functions[] = {FUNCTIONS(DESCRIBE)};
  mt19937_64 Random(1);
  auto Between = [&](double Low, double High) {
    return Low + (High - Low) * ((Random() >> 11) + 0.5) * 0x1p-53;
  };
  bool Passes = true;
  for (int Which = 0; const Function &F : Functions) {
    vector<T> Xs(2 * Samples), Ys(Xs), Got(Xs);
    for (int I = 0; I < Samples; ++I) {
      // Half of them crowd towards the point of the range that is nearest to zero.
      double Centre = fmax(F.Low, 0), X = Between(F.Low, F.High);
      Xs[I] = Xs[I + Samples] = I % 2 ? X : Centre + (X - Centre) * exp2(Between(-24, 0));
      Ys[I] = Ys[I + Samples] = Between(-3, 3);
    }
    errno = 0;
    [[parallel]] for (int I = 0; I < 2 * Samples; ++I) {
      T X = Xs[I], Y = Ys[I];
      int Position = 0;
#define COMPUTE(CALL, ...)                                                                         \
  if (Which == Position++)                                                                         \
    Got[I] = CALL;
      FUNCTIONS(COMPUTE)
    }
    bool Repeats = memcmp(&Got[0], &Got[Samples], Samples * sizeof(T)) == 0 && errno == 0;
    double Worst = 0;
    for (int I = 0; I < Samples; ++I) {
      long double True = F.Reference(Xs[I], Ys[I]);
      int Exponent = max(ilogb(True), numeric_limits<T>::min_exponent - 1);
      double Error = ldexp(fabs(Got[I] - True), numeric_limits<T>::digits - 1 - Exponent);
      if (Got[I] != T(True) && !(Error <= Worst))
        Worst = isnan(Error) ? INFINITY : Error;
    }
    printf("%-12s %zu bytes %6.2f ulps%s\n", F.Name, sizeof(T), fmax(Worst, 0.5),
           !Repeats ? " VARIES" : Worst > F.Bound ? " TOO MANY" : "");
    Passes &= Repeats && Worst <= F.Bound;
    ++Which;
  }
  return Passes;
}

int main() { return !(check<float>() & check<double>()); }
