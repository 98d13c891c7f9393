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

// For one float, SLEEF's `pow` takes eight times as long as the C library's. Doubles have the
// digits to spare for the plain formula, which holds for positive bases.
#define FLOAT_POWER(X, Y) SLEEF(exp2, DOUBLES, u10)((Y) * SLEEF(log2, DOUBLES, u35)(X))
// NOLINTEND(bugprone-macro-parentheses)

#endif
