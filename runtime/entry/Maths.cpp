// The inexact maths functions of `cpu`, for scalars. compiler/ir/Intrinsics.def names them.
#include "runtime/entry/Maths.h"

#include <cmath>
#include <limits>
#include <optional>

// glibc misses some representable results of these three.
template <typename Float> static Float cubeRoot(Float X) {
  constexpr int Digits = std::numeric_limits<Float>::digits;
  // A representable root has a third of the digits, so rounding an estimate to those finds it.
  Float Estimate = std::cbrt(X), Spread = Estimate * ((1LL << (Digits - (Digits + 2) / 3)) + 1);
  Float Root = Spread - (Spread - Estimate), Square = Root * Root;
  bool IsNear = std::fabs(Root - Estimate) < std::fabs(Estimate) * 16 / (1LL << Digits);
  return IsNear && std::fma(Square, Root, -X) == 0 ? Root : Estimate;
}

/// The product of `Factor(1)` to `Factor(Count)`, if \p Count is a whole number up to \p Most.
template <typename Float> static std::optional<Float> product(Float Count, int Most, auto Factor) {
  if (!(Count >= 0 && Count <= Most) || Count != static_cast<int>(Count))
    return std::nullopt;
  Float Result = 1;
  for (int I = 1; I <= Count; ++I)
    Result *= Factor(I);
  return Result;
}

template <typename Float> static Float powerOfTen(Float X) {
  constexpr bool IsFloat = sizeof(Float) == sizeof(float);
  std::optional<Float> Exact = product(X, IsFloat ? 10 : 22, [](int) { return 10; });
  return Exact ? *Exact : IsFloat ? exp10f(X) : exp10(X);
}

template <typename Float> static Float gammaOf(Float X, int MostExact) {
  std::optional<Float> Exact = product(X, MostExact, [](int I) { return I > 1 ? I - 1 : 1; });
  return Exact && X != 0 ? *Exact : std::tgamma(X);
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage,bugprone-macro-parentheses)
#ifdef __x86_64__

using Floats = float;
using Doubles = double;
#define FLOATS f1
#define DOUBLES d1
#define SET purecfma

#define FUNCTION(Name, Arity, Ulps, Library) IMPORT(Name, Arity, Ulps)
#include "runtime/entry/Maths.def"
IMPORT(pow, 2, u10)
IMPORT(erfc, 1, u15)
IMPORT(log2, 1, u35)

static float floatPower(float X, float Y) { return X > 0 ? FLOAT_POWER(X, Y) : NAN; }
static float floatErfc(double X) { return erfcForFloats(X, SLEEF(exp, DOUBLES, u10)); }

#define FORM(Symbol, T, Arity, Fast, Library)                                                      \
  C_SYMBOL T Symbol(PARAMETERS##Arity(T)) {                                                        \
    T Result = ATTEMPT(T, Fast(OPERANDS##Arity()));                                                \
    return std::isfinite(Result) ? Result : Library(OPERANDS##Arity());                            \
  }

#else

#define FORM(Symbol, T, Arity, Fast, Library)                                                      \
  C_SYMBOL T Symbol(PARAMETERS##Arity(T)) { return Library(OPERANDS##Arity()); }

#endif

#define FUNCTION(Name, Arity, Ulps, Library)                                                       \
  FORM(parloop_##Name##f, float, Arity, SLEEF(Name, FLOATS, Ulps), Library)                        \
  FORM(parloop_##Name, double, Arity, SLEEF(Name, DOUBLES, Ulps), Library)
#include "runtime/entry/Maths.def"
FORM(parloop_powf, float, 2, floatPower, std::pow)
FORM(parloop_pow, double, 2, SLEEF(pow, DOUBLES, u10), std::pow)
FORM(parloop_erfcf, float, 1, floatErfc, std::erfc)
FORM(parloop_erfc, double, 1, SLEEF(erfc, DOUBLES, u15), std::erfc)

C_SYMBOL double parloop_tgamma(double X) { return gammaOf(X, 23); }
C_SYMBOL float parloop_tgammaf(float X) { return gammaOf(X, 14); }

// The C library's writes a global variable.
C_SYMBOL double parloop_lgamma(double X) {
  int Sign = 0;
  return lgamma_r(X, &Sign);
}
C_SYMBOL float parloop_lgammaf(float X) {
  int Sign = 0;
  return lgammaf_r(X, &Sign);
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage,bugprone-macro-parentheses)
