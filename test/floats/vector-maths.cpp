// On `cpu`, a maths function is within its bound over the whole of its type, and has the same bits
// in every routine, lane and tail, whatever the lanes beside it hold.
// REQUIRES: x86-64, fma
// RUN: %cxx -O2 --require-parallel %s -o %t
// RUN: env PARLOOP_DEVICE=cpu %t > %t.widest
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_CPU=avx2 %t | diff %t.widest -
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_CPU=baseline %t | diff %t.widest -
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

static float exp10(float X) { return exp10f(X); }
static long double exp10(long double X) { return exp10l(X); }
using namespace std;

// clang-format off
#define FUNCTIONS(DO)                                                                              \
  DO(exp(X)) DO(exp2(X)) DO(exp10(X)) DO(expm1(X)) DO(log(X)) DO(log2(X)) DO(log10(X))             \
  DO(log1p(X)) DO(pow(X, Y)) DO(cbrt(X)) DO(hypot(X, Y)) DO(sin(X)) DO(cos(X)) DO(tan(X))          \
  DO(asin(X)) DO(acos(X)) DO(atan(X)) DO(atan2(X, Y)) DO(tanh(X)) DO(asinh(X)) DO(acosh(X))        \
  DO(atanh(X)) DO(erf(X)) DO(erfc(X)) DO(sinh(X)) DO(cosh(X))
// clang-format on
#define NAME(CALL) #CALL,
const char *const Names[] = {FUNCTIONS(NAME)};
/// The last three have a wider bound.
constexpr int Count = size(Names), FirstLoose = Count - 3;
#ifndef SAMPLES
#define SAMPLES 6007
#endif

template <class T> T evaluate(int Which, T X, T Y) {
  T Result = 0;
  int Position = 0;
#define COMPUTE(CALL)                                                                              \
  if (Which == Position++)                                                                         \
    Result = CALL;
  FUNCTIONS(COMPUTE)
  return Result;
}

template <class T> bool differ(T A, T B) { return memcmp(&A, &B, sizeof A) != 0; }

template <class T> double ulpsFrom(long double True, T Got) {
  using Limits = numeric_limits<T>;
  if (isnan(True) || isnan(Got))
    return isnan(True) && isnan(Got) ? 0 : INFINITY;
  if (Got == T(True))
    return signbit(Got) == signbit(True) ? 0.5 : INFINITY;
  if (True == 0 || isinf(True))
    return INFINITY;
  return ldexp(fabs(Got - True), Limits::digits - 1 - max(ilogb(True), Limits::min_exponent - 1));
}

template <class T> bool check(int Zero) {
  using Limits = numeric_limits<T>;
  const T Most = Limits::max();
  const T Edges[] = {0,
                     0.5,
                     1,
                     2,
                     3,
                     INFINITY,
                     NAN,
                     Most,
                     sqrt(Most),
                     log(Most),
                     nextafter(log(Most), T(0)),
                     log(Most) + T(0.5),
                     Limits::min(),
                     Limits::denorm_min()};
  constexpr int Signed = 2 * size(Edges), N = Count * SAMPLES;
  auto Edge = [&](int I) { return I % 2 ? -Edges[I / 2] : Edges[I / 2]; };
  mt19937_64 Random(1);
  auto Draw = [&]() -> T {
    T Fraction = (Random() >> 11) * 0x1p-52 - 1;
    int Least = Limits::min_exponent - Limits::digits;
    return ldexp(Fraction, Random() % 3 ? int(Random() % 14) - 2
                                        : Least + int(Random() % (Limits::max_exponent - Least)));
  };
  vector<int> Which(N), Used(Count);
  vector<T> Xs(N), Ys(N), InLanes(N), Alone(N);
  for (int I = 0; I < N; ++I) {
    // Runs of odd lengths make vectors that are full, mixed and empty.
    int Sample = Used[Which[I] = I / 23 % Count]++;
    bool IsEdge = Sample < Signed * Signed;
    Xs[I] = IsEdge ? Edge(Sample % Signed) : Draw();
    Ys[I] = IsEdge ? Edge(Sample / Signed) : Draw();
  }

  errno = 0;
  [[parallel]] for (int I = 0; I < N; ++I)
    InLanes[I] = evaluate(Which[I], Xs[I], Ys[I]);
  // `ldexp` has no vector form.
  [[parallel]] for (int I = 0; I < N; ++I)
    Alone[I] = evaluate(Which[I], ldexp(Xs[I], Zero), Ys[I]);
  bool Passes = errno == 0;

  double Worst[Count] = {};
  uint64_t Digest = 0;
  for (int I = 0, Wrong = 0; I < N; ++I) {
    double Error = ulpsFrom(evaluate<long double>(Which[I], Xs[I], Ys[I]), InLanes[I]);
    Worst[Which[I]] = fmax(Worst[Which[I]], Error);
    if (Error > (Which[I] >= FirstLoose ? 2 : 1.1) || differ(InLanes[I], Alone[I])) {
      Passes = false;
      if (++Wrong < 20)
        fprintf(stderr, "%s of %a, %a is %a in a lane and %a alone: %g ulps\n", Names[Which[I]],
                Xs[I], Ys[I], InLanes[I], Alone[I], Error);
    }
    uint64_t Bits = 0;
    memcpy(&Bits, &InLanes[I], sizeof(T));
    Digest = Digest * 31 + Bits;
  }
  for (int F = 0; F < Count; ++F)
    printf("%-12s %zu bytes %.2f ulps\n", Names[F], sizeof(T), Worst[F]);
  printf("digest %lx\n", Digest);
  return Passes;
}

/// A 2 that the compiler can see gives what one that it cannot see does.
template <class T> bool checkTwos(T Two) {
  vector<T> Gaps(1003);
  [[parallel]] for (int I = 0; I < 1003; ++I) {
    T X = I * T(0.0123);
    Gaps[I] = fabs(pow(X, T(2)) - pow(X, Two)) + fabs(pow(T(2), X) - pow(Two, X));
  }
  return Gaps == vector<T>(1003);
}

int main(int One, char **) {
  return !(check<float>(One - 1) & check<double>(One - 1) & checkTwos<float>(2 * One) &
           checkTwos<double>(2 * One));
}
