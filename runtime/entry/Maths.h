// What the scalar and the vector forms of the maths functions share.
//
// On x86-64 both call SLEEF's `finz` forms, which give the same bits for a scalar and in every lane
// of every width. A result that is not finite is left to the C library: SLEEF overflows too early
// in several functions, such as `sinh` and `log1p`, and its NaNs have other bits.
#ifndef PARLOOP_RUNTIME_ENTRY_MATHS_H
#define PARLOOP_RUNTIME_ENTRY_MATHS_H

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PARAMETERS1(T) T X
#define PARAMETERS2(T) T X, T Y
#define OPERANDS1(Lane) X Lane
#define OPERANDS2(Lane) X Lane, Y Lane
#define C_SYMBOL extern "C" [[gnu::visibility("default")]]

#define JOIN(A, B) JOIN_NOW(A, B)
#define JOIN_NOW(A, B) A##B

// The including file defines SLEEF's names for its FLOATS, its DOUBLES and its instruction SET.
#define SLEEF(Name, Shape, Ulps) JOIN(JOIN(Sleef_finz_##Name, Shape), JOIN(_##Ulps, SET))

// SLEEF's header would hide these from a file that is compiled for the baseline.
#define IMPORT(Name, Arity, Ulps)                                                                  \
  C_SYMBOL Floats SLEEF(Name, FLOATS, Ulps)(PARAMETERS##Arity(Floats));                            \
  C_SYMBOL Doubles SLEEF(Name, DOUBLES, Ulps)(PARAMETERS##Arity(Doubles));

// A processor that cannot run SLEEF's forms gets the C library's results throughout.
#define ATTEMPT(T, Call) (__builtin_cpu_supports("x86-64-v3") ? Call : T{} + NAN)

// SLEEF's `pow` and `erfc` for floats are slow, above all for scalars. Doubles have the digits to
// spare for plain formulas. This one holds for positive bases.
#define FLOAT_POWER(X, Y) SLEEF(exp2, DOUBLES, u10)((Y) * SLEEF(log2, DOUBLES, u35)(X))
// NOLINTEND(bugprone-macro-parentheses)

/// For x >= 0, erfc(x) = exp(-x * x) * t * P(t), where t = 4 / (4 + x). P interpolates at the 11
/// extremes of a Chebyshev polynomial from x = 0 to 10.1, where floats underflow, and is within
/// 0.04 of a float's ulp.
template <typename T> static T erfcForFloats(T X, T (*Exp)(T)) {
  static constexpr double Coefficients[] = {
      -0.19785570842220795, 1.0440236663004978,  -2.0754464446880236, 2.714320410707502,
      -2.1152248295949376,  1.3522574839815473,  -0.3818573421072811, 0.2625027425762664,
      0.11282491725826245,  0.14352228321480923, 0.1409328207735651};
  T Gaussian = Exp(-X * X), Ratio = 4 / (4 + (X < 0 ? -X : X)), Sum = {};
  for (double Coefficient : Coefficients)
    Sum = (Sum + Coefficient) * Ratio;
  return X < 0 ? 2 - Gaussian * Sum : Gaussian * Sum;
}

#endif
