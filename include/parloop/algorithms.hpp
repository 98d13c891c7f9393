// Common operations on contiguous ranges. They run wherever marked loops do, which most of them
// are, and as ordinary loops under another compiler.
//
// Except in copy_if, all the ranges of a call must have one size, or it throws
// std::invalid_argument. An output may be one of the inputs.
#ifndef PARLOOP_ALGORITHMS_HPP
#define PARLOOP_ALGORITHMS_HPP

#include "abi/Library.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>

#if __has_cpp_attribute(parallel)
#define PARLOOP_PARALLEL [[parallel]]
#define PARLOOP_HAS_RUNTIME true
#else
#define PARLOOP_PARALLEL
#define PARLOOP_HAS_RUNTIME false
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

using operation = abi::LibraryCall::Operation;

/// The types that the runtime has kernels for.
template <class T>
constexpr bool is_number = (std::is_integral_v<T> && sizeof(T) <= 8) || std::is_same_v<T, float> ||
                           std::is_same_v<T, double>;

/// Whether values of it may wait in a buffer.
template <class T>
constexpr bool is_plain = PARLOOP_HAS_RUNTIME && std::is_trivially_copyable_v<T> &&
                          std::is_default_constructible_v<T> && std::is_copy_assignable_v<T>;

/// Nothing initializes it, so what a device writes there never has to cross the bus.
template <class T> struct buffer {
  explicit buffer(std::size_t n) : data(new T[n]) {}
  buffer(const buffer &) = delete;
  ~buffer() { delete[] data; }

  T *const data;
};

/// Whether the two are the same elements, or share no byte.
template <class In, class Out>
bool same_or_apart(const In *input, std::size_t inputs, const Out *output, std::size_t outputs) {
  auto from = reinterpret_cast<std::uintptr_t>(input),
       to = reinterpret_cast<std::uintptr_t>(output);
  return (from == to && sizeof(In) == sizeof(Out)) || from + inputs * sizeof(In) <= to ||
         to + outputs * sizeof(Out) <= from;
}

template <class In, class Out>
abi::LibraryCall describe(operation does, const In *input, Out *output, std::size_t n,
                          unsigned line) {
  using number = abi::LibraryCall::Number;
  number kind = std::is_floating_point_v<In> ? number::Float
                : std::is_signed_v<In>       ? number::Signed
                                             : number::Unsigned;
  return {does, kind, sizeof(In), sizeof(Out), input, output, n, 0, nullptr, 0, __FILE__, line};
}

template <class In, class Out> void convert(const In *input, Out *output, std::size_t n) {
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) output[i] = static_cast<Out>(input[i]);
}

struct plus {
  template <class A, class B> auto operator()(const A &a, const B &b) const { return a + b; }
};

/// In place of the value that a scan starts from.
struct nothing {};

/// A running total of numbers is as wide as any of its parts. Others are as in <numeric>.
template <class In, class Out, class Initial> struct running {
  using given = std::conditional_t<std::is_same_v<Initial, nothing>, In, Initial>;
  using type =
      typename std::conditional_t<std::is_arithmetic_v<In> && std::is_arithmetic_v<Out> &&
                                      std::is_arithmetic_v<given>,
                                  std::common_type<In, Out, given>, std::decay<given>>::type;
};

template <class Total, class Op, class Initial, class In>
Total first_total(Op &op, const Initial &initial, const In &first) {
  if constexpr (std::is_same_v<Initial, nothing>)
    return static_cast<Total>(first);
  else
    return static_cast<Total>(op(initial, first));
}

template <bool exclusive, class Total, class In, class Out, class Op, class Initial>
void scan_in_order(const In *input, Out *output, std::size_t n, Op op, const Initial &initial) {
  Total total = first_total<Total>(op, initial, input[0]);
  if constexpr (exclusive)
    output[0] = static_cast<Out>(initial);
  else
    output[0] = static_cast<Out>(total);
  for (std::size_t i = 1; i < n; ++i) {
    // The last element adds to nothing that is stored.
    Total next = exclusive && i + 1 == n ? total : static_cast<Total>(op(total, input[i]));
    output[i] = static_cast<Out>(exclusive ? total : next);
    total = std::move(next);
  }
}

/// For any operation: combines each run of elements, scans the results, and goes through the runs
/// again from those.
template <bool exclusive, class Total, class In, class Out, class Op, class Initial>
void scan_in_runs(const In *input, Out *output, std::size_t n, Op op, const Initial &initial) {
  constexpr std::size_t length = 64;
  std::size_t runs = (n - 1) / length;
  buffer<Total> totals(runs);
  Total *after = totals.data;
  auto step = [&op, input, output](Total total, std::size_t i) {
    Total next = static_cast<Total>(op(total, input[i]));
    output[i] = static_cast<Out>(exclusive ? total : next);
    return next;
  };
  if (runs != 0) {
    PARLOOP_PARALLEL for (std::size_t run = 0; run < runs; ++run) {
      Total total = static_cast<Total>(input[run * length]);
      for (std::size_t k = 1; k < length; ++k)
        total = static_cast<Total>(op(total, input[run * length + k]));
      after[run] = total;
    }
    scan_in_runs<false, Total>(after, after, runs, op, initial);
    PARLOOP_PARALLEL for (std::size_t run = 1; run < runs; ++run) {
      Total total = after[run - 1];
      for (std::size_t k = 0; k < length; ++k)
        total = step(total, run * length + k);
    }
  }
  // The first run and the last are apart, since their tests would slow the others down.
  std::size_t ends = runs == 0 ? 1 : 2;
  PARLOOP_PARALLEL for (std::size_t end = 0; end < ends; ++end) {
    std::size_t first = end * runs * length;
    Total total = {};
    if (end != 0)
      total = after[end * runs - 1];
    else if constexpr (!std::is_same_v<Initial, nothing>)
      total = initial;
    for (std::size_t k = 0; k < length; ++k) {
      if (std::is_same_v<Initial, nothing> && first + k == 0) {
        total = static_cast<Total>(input[first + k]);
        output[first + k] = static_cast<Out>(total);
      } else if (first + k < n) {
        total = step(total, first + k);
      }
    }
  }
}

template <bool exclusive, class In, class Out, class Initial>
void add_up(const In *input, Out *output, std::size_t n, Initial initial) {
  if constexpr (!std::is_same_v<In, Out> &&
                !(std::is_integral_v<In> && std::is_integral_v<Out> && sizeof(In) <= sizeof(Out))) {
    convert(input, output, n);
    add_up<exclusive, Out>(output, output, n, initial);
  } else {
    Out start = static_cast<Out>(-Out());
    if constexpr (!std::is_same_v<Initial, nothing>)
      start = static_cast<Out>(initial);
    abi::LibraryCall call = exclusive
                                ? describe(operation::ExclusiveSum, input, output, n, __LINE__)
                                : describe(operation::InclusiveSum, input, output, n, __LINE__);
    std::memcpy(&call.Initial, &start, sizeof start);
    if (!parloop_run_library(&call))
      scan_in_order<exclusive, Out>(input, output, n, plus(), start);
  }
}

template <bool exclusive, class X, class Out, class Op, class Initial>
void scan(const X &x, Out &out, Op op, Initial initial) {
  using element = value_of<X>;
  using result = value_of<Out>;
  using total = typename running<element, result, Initial>::type;
  std::size_t n = common_size(exclusive ? "exclusive_scan" : "inclusive_scan", x, out);
  const element *input = std::data(x);
  result *output = std::data(out);
  if (n == 0)
    return;
  std::conditional_t<std::is_same_v<Initial, nothing>, nothing, total> start(std::move(initial));
  // Integers wrap, so the low bits of a wider total are a sum of their own.
  constexpr bool has_kernel =
      (std::is_same_v<Op, plus> || std::is_same_v<Op, std::plus<>> ||
       std::is_same_v<Op, std::plus<total>>) &&
      std::is_arithmetic_v<element> && is_number<result> && !std::is_same_v<result, bool> &&
      (std::is_same_v<total, result> || (std::is_integral_v<total> && std::is_integral_v<result>));
  if constexpr (is_plain<total> && std::is_constructible_v<total, element>) {
    if (same_or_apart(input, n, output, n)) {
      if constexpr (has_kernel)
        return add_up<exclusive>(input, output, n, start);
      else
        return scan_in_runs<exclusive, total>(input, output, n, op, start);
    }
  }
  scan_in_order<exclusive, total>(input, output, n, op, start);
}

/// Copies the `kept` elements that have a bit in the mask.
template <class In, class Out>
void compact(const In *input, std::size_t n, const std::uint8_t *mask, Out *output,
             std::size_t kept) {
  if constexpr (PARLOOP_HAS_RUNTIME && std::is_same_v<In, Out> &&
                std::is_trivially_copyable_v<In>) {
    abi::LibraryCall call = describe(operation::Compact, input, output, n, __LINE__);
    call.Mask = mask;
    call.Kept = kept;
    if (same_or_apart(input, n, output, kept) && parloop_run_library(&call))
      return;
  } else if constexpr (PARLOOP_HAS_RUNTIME && is_number<In> && is_number<Out>) {
    buffer<In> chosen(kept);
    compact(input, n, mask, chosen.data, kept);
    return convert(chosen.data, output, kept);
  }
  for (std::size_t i = 0; i < n; ++i)
    if (mask[i / 8] >> i % 8 & 1)
      *output++ = static_cast<Out>(input[i]);
}

/// Orders all values of a type, so that every device gives the same bits.
template <class T> bool sorts_before(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return a < b;
  } else {
    using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    auto key = [](T value) {
      constexpr bits sign = ~(~bits() >> 1), nans = (bits(1) << (sizeof(T) == 4 ? 23 : 52)) - 1;
      bits own;
      std::memcpy(&own, &value, sizeof own);
      return static_cast<bits>((own & sign ? ~own : own | sign) - nans);
    };
    return key(a) < key(b);
  }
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

/// out[i] = x[0] op ... op x[i], after `initial` if that is given. The operation must be
/// associative, since it is applied in any grouping, but need not commute.
template <class X, class Out, class Op = detail::plus, class Initial = detail::nothing,
          class = detail::value_of<X>, class = detail::value_of<Out>>
void inclusive_scan(const X &x, Out &&out, Op op = {}, Initial initial = {}) {
  detail::scan<false>(x, out, op, std::move(initial));
}

/// out[i] = initial op x[0] op ... op x[i - 1]. Likewise.
template <class X, class Out, class Initial = detail::value_of<Out>, class Op = detail::plus,
          class = detail::value_of<X>>
void exclusive_scan(const X &x, Out &&out, Initial initial = {}, Op op = {}) {
  detail::scan<true>(x, out, op, std::move(initial));
}

/// Copies the elements that pass the test to the start of `out`, in order, and returns how many.
/// Throws std::invalid_argument if they do not fit.
template <class X, class Out, class Test, class = detail::value_of<X>>
std::size_t copy_if(const X &x, Out &&out, Test test) {
  std::size_t n = std::size(x), bytes = (n + 7) / 8, kept = 0;
  const auto *input = std::data(x);
  detail::buffer<std::uint8_t> passed(bytes);
  std::uint8_t *mask = passed.data;
  PARLOOP_PARALLEL for (std::size_t byte = 0; byte < bytes; ++byte) {
    unsigned bits = 0, count = 0;
    for (std::size_t bit = 0; bit < 8; ++bit)
      if (8 * byte + bit < n) {
        unsigned passes = test(input[8 * byte + bit]) ? 1 : 0;
        bits |= passes << bit;
        count += passes;
      }
    mask[byte] = static_cast<std::uint8_t>(bits);
    kept += count;
  }
  if (auto room = static_cast<std::size_t>(std::size(out)); kept > room)
    throw std::invalid_argument("parloop::copy_if: " + std::to_string(kept) +
                                " elements pass, but there is room for " + std::to_string(room));
  if (kept != 0)
    detail::compact(input, n, mask, std::data(out), kept);
  return kept;
}

/// The index of the first element that passes the test, or the size of `x` if none does.
template <class X, class Test, class = detail::value_of<X>>
std::size_t find_if(const X &x, Test test) {
  std::size_t n = std::size(x);
  const auto *input = std::data(x);
  PARLOOP_PARALLEL for (std::size_t i = 0; i < n; ++i) if (test(input[i])) return i;
  return n;
}

/// In ascending order, with -0 before 0 and all NaNs last.
template <class X, class T = detail::value_of<X>> void sort(X &&x) {
  static_assert(detail::is_number<T>,
                "parloop::sort takes integers of up to 64 bits, float or double");
  std::size_t n = std::size(x);
  T *data = std::data(x);
  if constexpr (PARLOOP_HAS_RUNTIME) {
    abi::LibraryCall call = detail::describe(detail::operation::Sort, data, data, n, __LINE__);
    if (n < 2 || parloop_run_library(&call))
      return;
  }
  std::sort(data, data + n, [](T a, T b) { return detail::sorts_before(a, b); });
}

} // namespace parloop
// NOLINTEND(readability-identifier-naming)

#undef PARLOOP_PARALLEL
#undef PARLOOP_HAS_RUNTIME

#endif
