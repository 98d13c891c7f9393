// Common operations on contiguous ranges, as marked loops. They run wherever such loops do, and as
// ordinary loops under another compiler.
//
// All the ranges of a call must have one size, or it throws std::invalid_argument. An output may be
// one of the inputs.
#ifndef PARLOOP_ALGORITHMS_HPP
#define PARLOOP_ALGORITHMS_HPP

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>

#if __has_cpp_attribute(parallel)
#define PARLOOP_PARALLEL [[parallel]]
#else
#define PARLOOP_PARALLEL
#endif

// NOLINTBEGIN(readability-identifier-naming): the standard library's conventions.
namespace parloop {

namespace detail {

template <class Range>
using value_of =
    std::remove_cv_t<std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>>;

/// Integers are added up in 64 bits.
template <class T>
using total_of =
    std::conditional_t<!std::is_integral_v<T>, T,
                       std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>;

template <class T> struct real_of {
  using type = T;
};
template <class T> struct real_of<std::complex<T>> {
  using type = T;
};

/// What a scalar becomes beside a range of T: so that `2.0` does not make floats double, and a
/// size does not make integers unsigned.
template <class T, class Scalar> auto scalar_for(Scalar value) {
  using real = typename real_of<T>::type;
  if constexpr (std::is_floating_point_v<real> && std::is_arithmetic_v<Scalar>)
    return static_cast<real>(value);
  else if constexpr (std::is_signed_v<T> && std::is_unsigned_v<Scalar>)
    return static_cast<std::int64_t>(value);
  else
    return value;
}

/// An integer is worked on in 64 bits, or as a double, if the result is to be wider than it is.
template <class Out, class T> auto widen_for(T value) {
  using result = value_of<Out>;
  if constexpr (std::is_integral_v<T> && std::is_floating_point_v<result>)
    return static_cast<double>(value);
  else if constexpr (std::is_integral_v<T> && std::is_integral_v<result> &&
                     sizeof(result) > sizeof(T) && sizeof(result) > sizeof(int))
    return static_cast<result>(value);
  else
    return value;
}

/// Whatever their signedness.
template <class A, class B> constexpr bool is_less(A a, B b) {
  if constexpr (!std::is_integral_v<A> || !std::is_integral_v<B> ||
                std::is_signed_v<A> == std::is_signed_v<B>)
    return a < b;
  else if constexpr (std::is_signed_v<A>)
    return a < 0 || static_cast<std::uint64_t>(a) < b;
  else
    return b > 0 && a < static_cast<std::uint64_t>(b);
}

template <class First, class... Others>
std::size_t common_size(const char *name, const First &first, const Others &...others) {
  auto size = static_cast<std::size_t>(std::size(first));
  for (std::size_t other : {static_cast<std::size_t>(std::size(others))...})
    if (other != size)
      throw std::invalid_argument(std::string("parloop::") + name + ": the sizes differ (" +
                                  std::to_string(size) + " and " + std::to_string(other) + ")");
  return size;
}

template <class Range> std::size_t nonzero_size(const char *name, const Range &x) {
  if (std::size(x) == 0)
    throw std::invalid_argument(std::string("parloop::") + name + ": the range is empty");
  return std::size(x);
}

template <class X, class Out, class Function>
void map(const char *name, const X &x, Out &out, Function f) {
  std::size_t n = common_size(name, x, out);
  const auto *input = std::data(x);
  auto *output = std::data(out);
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) output[i] =
      static_cast<value_of<Out>>(f(input[i]));
}

template <class X, class Y, class Out, class Function>
void zip(const char *name, const X &x, const Y &y, Out &out, Function f) {
  std::size_t n = common_size(name, x, y, out);
  const auto *left = std::data(x);
  const auto *right = std::data(y);
  auto *output = std::data(out);
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) output[i] =
      static_cast<value_of<Out>>(f(left[i], right[i]));
}

} // namespace detail

/// out[i] = f(x[i]).
template <class X, class Out, class Function> void transform(const X &x, Out &&out, Function f) {
  detail::map("transform", x, out, f);
}

/// out[i] = f(x[i], y[i]).
template <class X, class Y, class Out, class Function, class = detail::value_of<Out>>
void transform(const X &x, const Y &y, Out &&out, Function f) {
  detail::zip("transform", x, y, out, f);
}

/// out[i] = x[i] + y[i].
template <class X, class Y, class Out> void add(const X &x, const Y &y, Out &&out) {
  detail::zip("add", x, y, out,
              [](auto a, auto b) { return detail::widen_for<Out>(a) + detail::widen_for<Out>(b); });
}

/// out[i] = alpha * x[i] + y[i].
template <class Scalar, class X, class Y, class Out>
void saxpy(Scalar alpha, const X &x, const Y &y, Out &&out) {
  auto factor = detail::scalar_for<detail::value_of<X>>(alpha);
  detail::zip("saxpy", x, y, out, [factor](auto a, auto b) {
    return factor * detail::widen_for<Out>(a) + detail::widen_for<Out>(b);
  });
}

/// out[i] = alpha * x[i].
template <class Scalar, class X, class Out, class = detail::value_of<X>>
void scale(Scalar alpha, const X &x, Out &&out) {
  auto factor = detail::scalar_for<detail::value_of<X>>(alpha);
  detail::map("scale", x, out, [factor](auto a) { return factor * detail::widen_for<Out>(a); });
}

/// out[i] = alpha + x[i].
template <class Scalar, class X, class Out, class = detail::value_of<X>>
void add_scalar(Scalar alpha, const X &x, Out &&out) {
  auto term = detail::scalar_for<detail::value_of<X>>(alpha);
  detail::map("add_scalar", x, out, [term](auto a) { return term + detail::widen_for<Out>(a); });
}

/// out[i] = std::clamp(x[i], low, high). Throws std::invalid_argument if high < low.
template <class X, class Low, class High, class Out>
void clamp(const X &x, Low low, High high, Out &&out) {
  using element = detail::value_of<X>;
  using result = detail::value_of<Out>;
  if (detail::is_less(high, low))
    throw std::invalid_argument("parloop::clamp: the upper bound is below the lower");
  std::conditional_t<std::is_floating_point_v<element>, element, Low> least = low;
  std::conditional_t<std::is_floating_point_v<element>, element, High> most = high;
  detail::map("clamp", x, out, [least, most](element a) {
    return detail::is_less(a, least)  ? result(least)
           : detail::is_less(most, a) ? result(most)
                                      : result(a);
  });
}

template <class X, class Out> void abs(const X &x, Out &&out) {
  detail::map("abs", x, out, [](auto a) {
    using std::abs;
    if constexpr (std::is_unsigned_v<decltype(a)>)
      return a;
    else if constexpr (std::is_unsigned_v<detail::value_of<Out>> && std::is_integral_v<decltype(a)>)
      return a < 0 ? 0 - static_cast<std::uint64_t>(a) : static_cast<std::uint64_t>(a);
    else
      return abs(detail::widen_for<Out>(a));
  });
}

template <class X, class Out> void square(const X &x, Out &&out) {
  detail::map("square", x, out,
              [](auto a) { return detail::widen_for<Out>(a) * detail::widen_for<Out>(a); });
}

template <class X, class Out> void sqrt(const X &x, Out &&out) {
  detail::map("sqrt", x, out, [](auto a) {
    using std::sqrt;
    return sqrt(a);
  });
}

/// In any order. 0 for an empty range.
template <class X> detail::total_of<detail::value_of<X>> sum(const X &x) {
  detail::total_of<detail::value_of<X>> total = {};
  std::size_t n = std::size(x);
  const auto *input = std::data(x);
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) total += input[i];
  return total;
}

/// The sum of x[i] * y[i], in any order.
template <class X, class Y> auto dot(const X &x, const Y &y) {
  using common = std::common_type_t<detail::value_of<X>, detail::value_of<Y>>;
  constexpr bool has_sign =
      std::is_signed_v<detail::value_of<X>> || std::is_signed_v<detail::value_of<Y>>;
  using result_type = std::conditional_t<std::is_integral_v<common> && has_sign, std::int64_t,
                                         detail::total_of<common>>;
  result_type total = {};
  std::size_t n = detail::common_size("dot", x, y);
  const auto *left = std::data(x);
  const auto *right = std::data(y);
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) total +=
      static_cast<result_type>(left[i]) * static_cast<result_type>(right[i]);
  return total;
}

/// As `*std::min_element`. Throws std::invalid_argument for an empty range.
template <class X> detail::value_of<X> min(const X &x) {
  std::size_t n = detail::nonzero_size("min", x);
  const auto *input = std::data(x);
  detail::value_of<X> least = input[0];
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) if (input[i] < least) least = input[i];
  return least;
}

/// As `*std::max_element`. Likewise.
template <class X> detail::value_of<X> max(const X &x) {
  std::size_t n = detail::nonzero_size("max", x);
  const auto *input = std::data(x);
  detail::value_of<X> most = input[0];
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) if (most < input[i]) most = input[i];
  return most;
}

} // namespace parloop
// NOLINTEND(readability-identifier-naming)

#undef PARLOOP_PARALLEL

#endif
