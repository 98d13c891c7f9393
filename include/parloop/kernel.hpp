// Kernels that the program writes itself, in OpenCL C or PTX.
//
//   parloop::kernel scale(source, "scale");
//   scale(n, parloop::in(a), parloop::out(c), 3.0f);
#ifndef PARLOOP_KERNEL_HPP
#define PARLOOP_KERNEL_HPP

#include "abi/HandWritten.h"
#include "error.hpp"
#include "parloop.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <sstream>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the standard library's conventions.
namespace parloop {

namespace detail {

using passing = abi::KernelArgument::Passing;

inline void throw_if(int fault) {
  if (fault == abi::DeviceFault)
    throw device_error(parloop_last_error());
  if (fault == abi::BuildFault)
    throw build_error(parloop_last_error());
  if (fault != abi::NoFault)
    throw launch_error(parloop_last_error());
}

template <void (*Free)(void *) noexcept> struct deleter {
  void operator()(void *handle) const noexcept { Free(handle); }
};

template <class T>
abi::KernelArgument describe(passing how, const void *address, std::size_t count) noexcept {
  static_assert(std::is_trivially_copyable_v<T>, "a kernel can take only trivially copyable data");
  using number = abi::KernelArgument::Number;
  number kind = std::is_floating_point_v<T> ? number::Float
                : std::is_integral_v<T>     ? number::Integer
                                            : number::Other;
  return {how, false, kind, sizeof(T), address, count * sizeof(T)};
}

template <class Range>
using element_of = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;

/// One to three sizes.
template <class Tag> struct extents {
  template <class... Sizes, class = std::enable_if_t<sizeof...(Sizes) - 1 < 3 &&
                                                     (std::is_integral_v<Sizes> && ...)>>
  extents(Sizes... each) noexcept : dimensions(sizeof...(Sizes)) {
    std::uint64_t *next = sizes;
    ((*next++ = static_cast<std::uint64_t>(each)), ...);
  }

  unsigned dimensions;
  std::uint64_t sizes[3] = {1, 1, 1};
};

} // namespace detail

/// How many threads there are, and how many make a group: `n`, `{width, height}` or `{x, y, z}`.
using range = detail::extents<struct range_tag>;
using group = detail::extents<struct group_tag>;

/// What in(), out(), inout() and local() return. It refers to the array, and does not own it.
struct argument {
  abi::KernelArgument description;
};

/// Memory on a device, for explicit control of the copies. It starts as zeros.
template <class T> class buffer {
public:
  buffer() noexcept = default;
  explicit buffer(std::size_t size) : size_(size) {
    static_assert(std::is_trivially_copyable_v<T>, "a buffer holds only trivially copyable data");
    if (size > SIZE_MAX / 2 / sizeof(T))
      throw std::length_error("parloop::buffer: " + std::to_string(size) +
                              " elements are too many");
    void *handle = nullptr;
    detail::throw_if(parloop_make_buffer(size * sizeof(T), &handle));
    handle_.reset(handle);
  }
  template <class Range, class = detail::element_of<const Range>>
  explicit buffer(const Range &values) : buffer(std::size(values)) {
    upload(values);
  }

  std::size_t size() const noexcept { return handle_ ? size_ : 0; }

  /// Copies all of a contiguous range to the elements from \p first on.
  template <class Range> void upload(const Range &from, std::size_t first = 0) {
    if (const T *data = std::data(from); fits(std::size(from), first))
      detail::throw_if(
          parloop_upload(handle_.get(), first * sizeof(T), data, std::size(from) * sizeof(T)));
  }
  /// Fills all of a contiguous range with the elements from \p first on.
  template <class Range> void download(Range &&to, std::size_t first = 0) const {
    if (T *data = std::data(to); fits(std::size(to), first))
      detail::throw_if(
          parloop_download(handle_.get(), first * sizeof(T), data, std::size(to) * sizeof(T)));
  }
  std::vector<T> download() const {
    std::vector<T> all(size());
    download(all);
    return all;
  }

  /// For in(), out() and inout().
  argument as(detail::passing how) const {
    if (!handle_)
      throw launch_error("a parloop::buffer has no memory: it has no size, or was moved from");
    argument result = {detail::describe<T>(how, handle_.get(), size_)};
    result.description.IsBuffer = true;
    return result;
  }

private:
  /// Returns false if there is nothing to copy.
  bool fits(std::size_t count, std::size_t first) const {
    if (first > size() || count > size() - first)
      throw std::out_of_range("parloop::buffer: " + std::to_string(count) +
                              " elements from element " + std::to_string(first) +
                              " do not fit its " + std::to_string(size()));
    return count != 0;
  }

  std::size_t size_ = 0;
  std::unique_ptr<void, detail::deleter<parloop_free_buffer>> handle_;
};

template <class Range>
buffer(const Range &) -> buffer<std::remove_const_t<detail::element_of<const Range>>>;

// Each takes a contiguous range, a pointer and a count, or a buffer. Elements of an output that the
// kernel does not write keep their values.

template <class T> argument in(const T *data, std::size_t count) noexcept {
  return {detail::describe<T>(detail::passing::In, data, count)};
}
template <class T> argument out(T *data, std::size_t count) noexcept {
  static_assert(!std::is_const_v<T>, "an output cannot be const");
  return {detail::describe<T>(detail::passing::Out, data, count)};
}
template <class T> argument inout(T *data, std::size_t count) noexcept {
  static_assert(!std::is_const_v<T>, "an output cannot be const");
  return {detail::describe<T>(detail::passing::InOut, data, count)};
}

template <class Range, class = detail::element_of<const Range>> argument in(const Range &values) {
  return in(std::data(values), std::size(values));
}
template <class Range, class = detail::element_of<Range>> argument out(Range &&values) {
  return out(std::data(values), std::size(values));
}
template <class Range, class = detail::element_of<Range>> argument inout(Range &&values) {
  return inout(std::data(values), std::size(values));
}

template <class T> argument in(const buffer<T> &memory) { return memory.as(detail::passing::In); }
template <class T> argument out(buffer<T> &memory) { return memory.as(detail::passing::Out); }
template <class T> argument inout(buffer<T> &memory) { return memory.as(detail::passing::InOut); }

/// That many elements for each group: a `__local` parameter, or PTX's dynamic shared memory.
template <class T> argument local(std::size_t count) noexcept {
  return {detail::describe<T>(detail::passing::Local, nullptr, count)};
}

namespace detail {

inline abi::KernelArgument pass(const argument &given) noexcept { return given.description; }
template <class T> abi::KernelArgument pass(const T &value) noexcept {
  return describe<T>(passing::Value, std::addressof(value), 1);
}

template <class T, class = void> inline constexpr bool is_range = false;
template <class T> inline constexpr bool is_range<T, std::void_t<element_of<const T>>> = true;

/// A value is copied, so that its bytes are on the host.
template <class T> auto hold(const T &given) {
  static_assert(!std::is_pointer_v<T> && !is_range<T>,
                "pass an array as parloop::in(a), parloop::out(a) or parloop::inout(a)");
  return given;
}
/// A bare buffer suits any parameter, const or not.
template <class T> argument hold(const buffer<T> &given) { return in(given); }

} // namespace detail

/// Copies share the built kernel, and several threads may call it at once.
class kernel {
public:
  /// Builds OpenCL C with these \p options, or loads PTX. Throws build_error or device_error.
  kernel(std::string_view source, const std::string &name, const std::string &options = "",
         const char *file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
    void *handle = nullptr;
    detail::throw_if(parloop_build_kernel(source.data(), source.size(), name.c_str(),
                                          options.c_str(), file, line, &handle));
    handle_.reset(handle, parloop_free_kernel);
  }
  /// There is no empty kernel, so moving copies.
  kernel(const kernel &) = default;
  kernel &operator=(const kernel &) = default;

  static kernel from_file(const std::filesystem::path &path, const std::string &name,
                          const std::string &options = "", const char *file = __builtin_FILE(),
                          unsigned line = __builtin_LINE()) {
    std::ostringstream text;
    if (!(text << std::ifstream(path, std::ios::binary).rdbuf()))
      throw build_error("kernel '" + name + "': the file '" + path.string() +
                        "' is missing, unreadable or empty");
    return {text.str(), name, options, file, line};
  }

  /// Runs exactly that many threads, and waits for them. Throws launch_error.
  template <class... Arguments>
  void operator()(range threads, const Arguments &...arguments) const {
    run(threads, nullptr, detail::hold(arguments)...);
  }
  /// Likewise, in groups whose sizes divide the range's.
  template <class... Arguments>
  void operator()(range threads, const group &shape, const Arguments &...arguments) const {
    run(threads, &shape, detail::hold(arguments)...);
  }

private:
  template <class... Held> void run(range threads, const group *shape, const Held &...held) const {
    std::array<abi::KernelArgument, sizeof...(Held)> arguments = {detail::pass(held)...};
    abi::KernelCall call;
    call.Kernel = handle_.get();
    call.Dimensions = threads.dimensions;
    call.GroupDimensions = shape ? shape->dimensions : 0;
    for (unsigned d = 0; d < 3; ++d) {
      call.Threads[d] = threads.sizes[d];
      call.Group[d] = shape ? shape->sizes[d] : 1;
    }
    call.Arguments = arguments.data();
    call.Count = arguments.size();
    detail::throw_if(parloop_run_kernel(&call));
  }

  std::shared_ptr<void> handle_;
};

} // namespace parloop
// NOLINTEND(readability-identifier-naming)

#endif
