// The vector forms of Maths.cpp: `parloop_expf_v256` is `parloop_expf` for 256 bits.
//
// This is compiled once for each width, since Clang passes a vector in a register only if the whole
// file's target has it. So it must call no inline function that the baseline's files might share.
#ifdef __x86_64__

#include "runtime/entry/Maths.h"

#include <cmath>
#include <immintrin.h>

#if PARLOOP_VECTOR_BITS == 512
#define FLOATS f16
#define DOUBLES d8
#define SET avx512f
static bool isZero(__m512i Bits) { return !_mm512_test_epi64_mask(Bits, Bits); }
#elif PARLOOP_VECTOR_BITS == 256
#define FLOATS f8
#define DOUBLES d4
#define SET avx2
static bool isZero(__m256i Bits) { return _mm256_testz_si256(Bits, Bits); }
#else
#define PARLOOP_VECTOR_BITS 128
#define FLOATS f4
#define DOUBLES d2
#define SET avx2128
static bool isZero(__m128i Bits) {
  return _mm_movemask_epi8(_mm_cmpeq_epi8(Bits, __m128i{})) == 0xFFFF;
}
#endif

constexpr int Bytes = PARLOOP_VECTOR_BITS / 8;
using Floats [[gnu::vector_size(Bytes)]] = float;
using Doubles [[gnu::vector_size(Bytes)]] = double;
using Words [[gnu::vector_size(Bytes)]] = long long;

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage,bugprone-macro-parentheses)
#define FUNCTION(Name, Arity, Ulps, Library) IMPORT(Name, Arity, Ulps)
#include "runtime/entry/Maths.def"
IMPORT(pow, 2, u10)
IMPORT(erfc, 1, u15)
IMPORT(log2, 1, u35)

/// Applies \p Formula to each half of the lanes, as doubles.
static Floats inDoubles(Floats X, Floats Y, auto Formula) {
  using Wide [[gnu::vector_size(2 * Bytes)]] = double;
  union {
    Wide Whole;
    Doubles Halves[2];
  } Xs = {__builtin_convertvector(X, Wide)}, Ys = {__builtin_convertvector(Y, Wide)}, Results;
  for (int I = 0; I < 2; ++I)
    Results.Halves[I] = Formula(Xs.Halves[I], Ys.Halves[I]);
  return __builtin_convertvector(Results.Whole, Floats);
}

static Floats floatPower(Floats X, Floats Y) {
  Floats Power = inDoubles(X, Y, [](Doubles A, Doubles B) { return FLOAT_POWER(A, B); });
  return X > 0 ? Power : Floats{} + NAN;
}

static Floats floatErfc(Floats X) {
  return inDoubles(X, X,
                   [](Doubles A, Doubles) { return erfcForFloats(A, SLEEF(exp, DOUBLES, u10)); });
}

// A finite number less itself has no bit set, and any other gives a NaN.
#define FORM(Scalar, T, Lane, Arity, Fast)                                                         \
  C_SYMBOL Lane Scalar(PARAMETERS##Arity(Lane));                                                   \
  C_SYMBOL T JOIN(Scalar##_v, PARLOOP_VECTOR_BITS)(PARAMETERS##Arity(T)) {                         \
    T Result = ATTEMPT(T, Fast(OPERANDS##Arity()));                                                \
    if (isZero(reinterpret_cast<Words>(Result - Result))) [[likely]]                               \
      return Result;                                                                               \
    for (unsigned I = 0; I < Bytes / sizeof(Lane); ++I)                                            \
      if (!__builtin_isfinite(Result[I]))                                                          \
        Result[I] = Scalar(OPERANDS##Arity([I]));                                                  \
    return Result;                                                                                 \
  }

#define FUNCTION(Name, Arity, Ulps, Library)                                                       \
  FORM(parloop_##Name##f, Floats, float, Arity, SLEEF(Name, FLOATS, Ulps))                         \
  FORM(parloop_##Name, Doubles, double, Arity, SLEEF(Name, DOUBLES, Ulps))
#include "runtime/entry/Maths.def"
FORM(parloop_powf, Floats, float, 2, floatPower)
FORM(parloop_pow, Doubles, double, 2, SLEEF(pow, DOUBLES, u10))
FORM(parloop_erfcf, Floats, float, 1, floatErfc)
FORM(parloop_erfc, Doubles, double, 1, SLEEF(erfc, DOUBLES, u15))
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage,bugprone-macro-parentheses)

#endif
