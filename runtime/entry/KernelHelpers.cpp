// The device functions that neither the processor nor the C library has. compiler/ir/Intrinsics.def
// names them; their meaning is that of compiler/gpu/opencl/Helpers.cl.
#include <bit>
#include <cmath>
#include <cstdint>

using std::uint32_t;
using std::uint64_t;

/// Rounds to nearest, to a format with \p Fraction bits after the point and 16 in all.
static uint32_t narrow(double X, int Fraction) {
  const int Bias = (1 << (14 - Fraction)) - 1;
  const uint32_t Infinity = 0x7FFFU >> Fraction << Fraction, Sign = std::signbit(X) ? 0x8000 : 0;
  if (std::isnan(X))
    return Sign | Infinity | 1U << (Fraction - 1) |
           (std::bit_cast<uint64_t>(X) >> (52 - Fraction) & ((1U << Fraction) - 1));
  int Exponent = X == 0 ? -Bias : std::ilogb(X);
  if (Exponent > Bias)
    return Sign | Infinity;
  Exponent = Exponent < 1 - Bias ? 1 - Bias : Exponent;
  // The leading digit, and any carry from rounding, add to the exponent.
  auto Digits = static_cast<uint32_t>(std::rint(std::ldexp(std::fabs(X), Fraction - Exponent)));
  return Sign | (((Exponent + Bias - 1) << Fraction) + Digits);
}

template <typename Float> static int exponentOf(Float X) {
  int Exponent = 0;
  std::frexp(X, &Exponent);
  return std::isfinite(X) ? Exponent : 0;
}

template <typename Float> static Float mantissaOf(Float X) {
  int Exponent = 0;
  return std::frexp(X, &Exponent);
}

template <typename Float> static Float fractionOf(Float X) {
  Float Whole = 0;
  return std::modf(X, &Whole);
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): C symbols.
#pragma GCC visibility push(default)
extern "C" {

float parloop_half_to_float(uint32_t Bits) {
  uint32_t Sign = (Bits & 0x8000) << 16, Rest = (Bits & 0x7FFF) << 13;
  if ((Bits & 0x7C00) == 0x7C00)
    return std::bit_cast<float>(Sign | 0x7F800000 | Rest);
  return std::bit_cast<float>(Sign | Rest) * 0x1p112F;
}
float parloop_bfloat_to_float(uint32_t Bits) { return std::bit_cast<float>(Bits << 16); }
uint32_t parloop_float_to_half(float X) { return narrow(X, 10); }
uint32_t parloop_double_to_half(double X) { return narrow(X, 10); }
uint32_t parloop_float_to_bfloat(float X) { return narrow(X, 7); }
uint32_t parloop_double_to_bfloat(double X) { return narrow(X, 7); }

int parloop_frexp_exponent(double X) { return exponentOf(X); }
int parloop_frexp_exponentf(float X) { return exponentOf(X); }
double parloop_frexp_fraction(double X) { return mantissaOf(X); }
float parloop_frexp_fractionf(float X) { return mantissaOf(X); }
double parloop_modf_fraction(double X) { return fractionOf(X); }
float parloop_modf_fractionf(float X) { return fractionOf(X); }

double parloop_log_hypot(double X, double Y) {
  double Major = std::fmax(std::fabs(X), std::fabs(Y)),
         Minor = std::fmin(std::fabs(X), std::fabs(Y));
  if (!(Major > 0.5 && Major < 2))
    return std::log(std::hypot(X, Y));
  double Square = Major * Major;
  return 0.5 * std::log1p(std::fma(Minor, Minor, Square - 1) + std::fma(Major, Major, -Square));
}

uint64_t parloop_divide_128(uint64_t Low, uint64_t High, uint64_t ByLow, uint64_t ByHigh,
                            int Part) {
  using Wide = unsigned __int128;
  Wide X = Wide{High} << 64 | Low, By = Wide{ByHigh} << 64 | ByLow;
  Wide Result = By == 0 ? 0 : Part < 2 ? X / By : X % By;
  return static_cast<uint64_t>(Result >> (Part % 2 * 64));
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)
