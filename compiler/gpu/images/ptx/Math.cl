// OpenCL's maths on NVIDIA's GPUs: instructions where there are any, then libdevice if there is a
// CUDA toolkit. Like Builtins.cl, this text precedes every kernel and leaves the rest to libclc.
#define BUILTIN static inline __attribute__((overloadable, always_inline))
#define BOTH(DEFINE, NAME) DEFINE(NAME, float, f) DEFINE(NAME, double, )

#define NATIVE1(NAME, T, F)                                                                        \
  BUILTIN T NAME(T x) { return __builtin_##NAME##F(x); }
#define NATIVE2(NAME, T, F)                                                                        \
  BUILTIN T NAME(T x, T y) { return __builtin_##NAME##F(x, y); }
#define CLASSIFY(NAME, T, F)                                                                       \
  BUILTIN int NAME(T x) { return __builtin_##NAME(x); }
BOTH(NATIVE1, sqrt)
BOTH(NATIVE1, fabs)
BOTH(NATIVE1, floor)
BOTH(NATIVE1, ceil)
BOTH(NATIVE1, trunc)
BOTH(NATIVE1, rint)
BOTH(NATIVE2, copysign)
BOTH(NATIVE2, fmin)
BOTH(NATIVE2, fmax)
BOTH(CLASSIFY, isnan)
BOTH(CLASSIFY, isinf)
BOTH(CLASSIFY, isfinite)
BOTH(CLASSIFY, signbit)

#define SIMPLE(T, F)                                                                               \
  BUILTIN T fma(T x, T y, T z) { return __builtin_fma##F(x, y, z); }                               \
  BUILTIN T min(T x, T y) { return y < x ? y : x; }                                                \
  BUILTIN T max(T x, T y) { return x < y ? y : x; }                                                \
  BUILTIN T fdim(T x, T y) { return x <= y ? 0 : x - y; }                                          \
  BUILTIN T modf(T x, __private T *whole) {                                                        \
    *whole = trunc(x);                                                                             \
    return copysign(isinf(x) ? 0 : x - *whole, x);                                                 \
  }                                                                                                \
  BUILTIN T round(T x) {                                                                           \
    T whole = trunc(x);                                                                            \
    return fabs(x - whole) >= 0.5f ? whole + copysign((T)1, x) : whole;                            \
  }
SIMPLE(float, f)
SIMPLE(double, )

BUILTIN float native_divide(float x, float y) { return __nvvm_div_approx_ftz_f(x, y); }
BUILTIN float native_sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
BUILTIN float native_rsqrt(float x) { return __nvvm_rsqrt_approx_ftz_f(x); }
BUILTIN float native_exp2(float x) { return __nvvm_ex2_approx_f(x); }
BUILTIN float native_log2(float x) { return __nvvm_lg2_approx_f(x); }
BUILTIN float native_sin(float x) { return __nvvm_sin_approx_f(x); }
BUILTIN float native_cos(float x) { return __nvvm_cos_approx_f(x); }
BUILTIN float rsqrt(float x) { return __nvvm_rsqrt_approx_f(x); }
BUILTIN double rsqrt(double x) { return __nvvm_rsqrt_approx_d(x); }

#ifdef PARLOOP_LIBDEVICE
#define LIBDEVICE1(NAME, T, F)                                                                     \
  T __nv_##NAME##F(T);                                                                             \
  BUILTIN T NAME(T x) { return __nv_##NAME##F(x); }
#define LIBDEVICE2(NAME, T, F)                                                                     \
  T __nv_##NAME##F(T, T);                                                                          \
  BUILTIN T NAME(T x, T y) { return __nv_##NAME##F(x, y); }
#define EXPONENTS(T, F)                                                                            \
  T __nv_ldexp##F(T, int);                                                                         \
  T __nv_frexp##F(T, __private int *);                                                             \
  int __nv_ilogb##F(T);                                                                            \
  BUILTIN T ldexp(T x, int e) { return __nv_ldexp##F(x, e); }                                      \
  BUILTIN T frexp(T x, __private int *e) { return __nv_frexp##F(x, e); }                           \
  BUILTIN int ilogb(T x) { return __nv_ilogb##F(x); }
EXPONENTS(float, f)
EXPONENTS(double, )
IF_MENTIONED(logb) BOTH(LIBDEVICE1, logb)
IF_MENTIONED(exp) BOTH(LIBDEVICE1, exp)
IF_MENTIONED(exp2) BOTH(LIBDEVICE1, exp2)
IF_MENTIONED(exp10) BOTH(LIBDEVICE1, exp10)
IF_MENTIONED(expm1) BOTH(LIBDEVICE1, expm1)
IF_MENTIONED(log) BOTH(LIBDEVICE1, log)
IF_MENTIONED(log2) BOTH(LIBDEVICE1, log2)
IF_MENTIONED(log10) BOTH(LIBDEVICE1, log10)
IF_MENTIONED(log1p) BOTH(LIBDEVICE1, log1p)
IF_MENTIONED(cbrt) BOTH(LIBDEVICE1, cbrt)
IF_MENTIONED(sin) BOTH(LIBDEVICE1, sin)
IF_MENTIONED(cos) BOTH(LIBDEVICE1, cos)
IF_MENTIONED(tan) BOTH(LIBDEVICE1, tan)
IF_MENTIONED(asin) BOTH(LIBDEVICE1, asin)
IF_MENTIONED(acos) BOTH(LIBDEVICE1, acos)
IF_MENTIONED(atan) BOTH(LIBDEVICE1, atan)
IF_MENTIONED(sinh) BOTH(LIBDEVICE1, sinh)
IF_MENTIONED(cosh) BOTH(LIBDEVICE1, cosh)
IF_MENTIONED(tanh) BOTH(LIBDEVICE1, tanh)
IF_MENTIONED(asinh) BOTH(LIBDEVICE1, asinh)
IF_MENTIONED(acosh) BOTH(LIBDEVICE1, acosh)
IF_MENTIONED(atanh) BOTH(LIBDEVICE1, atanh)
IF_MENTIONED(erf) BOTH(LIBDEVICE1, erf)
IF_MENTIONED(erfc) BOTH(LIBDEVICE1, erfc)
IF_MENTIONED(tgamma) BOTH(LIBDEVICE1, tgamma)
IF_MENTIONED(lgamma) BOTH(LIBDEVICE1, lgamma)
IF_MENTIONED(fmod) BOTH(LIBDEVICE2, fmod)
IF_MENTIONED(remainder) BOTH(LIBDEVICE2, remainder)
IF_MENTIONED(nextafter) BOTH(LIBDEVICE2, nextafter)
IF_MENTIONED(pow) BOTH(LIBDEVICE2, pow)
IF_MENTIONED(hypot) BOTH(LIBDEVICE2, hypot)
IF_MENTIONED(atan2) BOTH(LIBDEVICE2, atan2)
#endif

#undef BOTH
#undef BUILTIN
#undef CLASSIFY
#undef EXPONENTS
#undef LIBDEVICE1
#undef LIBDEVICE2
#undef NATIVE1
#undef NATIVE2
#undef SIMPLE
