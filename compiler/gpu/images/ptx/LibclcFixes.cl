// Mends the functions of libclc 22 that miss OpenCL's error bounds or C's special values. Like
// Builtins.cl, this text precedes every kernel. Mangled names reach the functions that it hides.
#ifndef PARLOOP_LIBDEVICE
#define BUILTIN static inline __attribute__((overloadable, always_inline))
float _Z3expf(float), _Z4exp2f(float), _Z4erfcf(float);
double _Z3expd(double), _Z4exp2d(double), _Z4erfcd(double), _Z6lgammad(double), _Z4log2d(double);
double _Z4fmoddd(double, double), _Z9remainderdd(double, double), _Z5ldexpdi(double, int);
double _Z3powdd(double, double);
float _Z3powff(float, float);
int _Z5ilogbf(float), _Z5ilogbd(double);

// For floats it flushes denormals.
#define SQUARE_IF_BELOW(NAME, ORIGINAL, LIMIT)                                                     \
  BUILTIN double NAME(double x) { return ORIGINAL##d(x); }                                         \
  BUILTIN float NAME(float x) {                                                                    \
    float r = ORIGINAL##f(x < LIMIT ? 0.5f * x : x);                                               \
    return x < LIMIT ? r * r : r;                                                                  \
  }
SQUARE_IF_BELOW(exp, _Z3exp, -87.33f)
SQUARE_IF_BELOW(exp2, _Z4exp2, -126.0f)
BUILTIN double erfc(double x) { return _Z4erfcd(x); }
BUILTIN float erfc(float x) { return x > 9 ? (float)erfc((double)x) : _Z4erfcf(x); }
BUILTIN double fmod(double x, double y) { return _Z4fmoddd(x, y); }
BUILTIN float fmod(float x, float y) { return fmod((double)x, (double)y); }
BUILTIN double remainder(double x, double y) { return _Z9remainderdd(x, y); }
BUILTIN float remainder(float x, float y) { return remainder((double)x, (double)y); }

// It mishandles infinite, tiny and huge arguments.
BUILTIN double lgamma(double x) { return _Z6lgammad(x); }
BUILTIN float lgamma(float x) { return lgamma((double)x); }
BUILTIN double ldexp(double x, int e) {
  return isfinite(x) ? _Z5ldexpdi(x, min(max(e, -2200), 2200)) : x;
}
BUILTIN float ldexp(float x, int e) {
  return x * as_double((long)(1023 + min(max(e, -300), 300)) << 52);
}
BUILTIN float pow(float x, float y) { return _Z3powff(x, y); }
BUILTIN double pow(double x, double y) {
  double e = fabs(y) > 1024 && x != 0 && isfinite(x) ? y * _Z4log2d(fabs(x)) : 0;
  bool extreme = fabs(e) > 1200;
  double r = _Z3powdd(extreme ? copysign(1.0, x) : x, y);
  return extreme ? r * (e > 0 ? INFINITY : 0) : r;
}

// As in libdevice and the C library of x86.
BUILTIN int ilogb(float x) { return isnan(x) ? INT_MIN : _Z5ilogbf(x); }
BUILTIN int ilogb(double x) { return isnan(x) ? INT_MIN : _Z5ilogbd(x); }

#define FOR_DOUBLES(NAME, ORIGINAL, RESULT)                                                        \
  float ORIGINAL##f(float);                                                                        \
  double ORIGINAL##d(double);                                                                      \
  BUILTIN float NAME(float x) { return ORIGINAL##f(x); }                                           \
  BUILTIN double NAME(double x) { return RESULT; }

// It loses the sign of zero.
#define KEEP_ZERO(NAME, ORIGINAL) FOR_DOUBLES(NAME, ORIGINAL, x == 0 ? x : ORIGINAL##d(x))
KEEP_ZERO(expm1, _Z5expm1)
KEEP_ZERO(sin, _Z3sin)
KEEP_ZERO(tan, _Z3tan)
KEEP_ZERO(asin, _Z4asin)
KEEP_ZERO(atan, _Z4atan)
KEEP_ZERO(erf, _Z3erf)

// It reads outside its tables when the argument is not a number, or too large for an int.
#define BOUND(NAME, ORIGINAL)                                                                      \
  FOR_DOUBLES(NAME, ORIGINAL, isnan(x) ? x : ORIGINAL##d(fmin(fmax(x, -800.0), 800.0)))
BOUND(sinh, _Z4sinh)
BOUND(cosh, _Z4cosh)

// Its exp(lgamma(x)) is accurate only where lgamma is small, so step into [1, 2] by
// gamma(x + 1) = x gamma(x). The product is kept as a sum of two doubles, scaled not to overflow.
BUILTIN double tgamma(double x) {
  if (isnan(x) || (x < 0 && x == floor(x)))
    return NAN;
  if (fabs(x) < 0x1p-54)
    return 1 / x;
  if (x > 172)
    return INFINITY;
  if (x < -190)
    return floor(x) == 2 * floor(x / 2) ? 0.0 : -0.0;
  bool up = x < 1;
  double scale = fabs(x) > 100 ? 0x1p-300 : 1, high = scale, low = 0;
  while (up ? x < 1 : x > 2) {
    double factor = up ? x++ : --x, product = high * factor;
    low = fma(low, factor, fma(high, factor, -product));
    high = product;
  }
  double rest = exp(lgamma(x));
  return up ? rest / (high + low) * scale : rest * (high + low) / scale;
}
BUILTIN float tgamma(float x) { return tgamma((double)x); }

#undef BOUND
#undef BUILTIN
#undef FOR_DOUBLES
#undef KEEP_ZERO
#undef SQUARE_IF_BELOW
#endif
