// The C++ form of parloop_keep and its relatives. It needs neither the plugin nor libparloop.
#ifndef PARLOOP_RESIDENT_HPP
#define PARLOOP_RESIDENT_HPP

#include "parloop.h"

#include <cstddef>
#include <iterator>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the standard library's conventions.
namespace parloop {

/// The bytes of an array, of a contiguous container or view, or at an address.
class byte_range {
public:
  byte_range(const void *address, std::size_t size) noexcept : address_(address), size_(size) {}

  /// A temporary container would be gone before any loop ran; pass a view by name too.
  template <class Range, class = decltype(std::size(std::declval<Range &>())),
            class = decltype(*std::data(std::declval<Range &>()))>
  byte_range(Range &range) noexcept
      : byte_range(std::data(range), std::size(range) * sizeof *std::data(range)) {}

  const void *address() const noexcept { return address_; }
  std::size_t size() const noexcept { return size_; }

private:
  const void *address_;
  std::size_t size_;
};

/// Keeps ranges on the device for as long as it lives, and then brings their results to the host.
/// The containers must not reallocate meanwhile, and one thread must do all of this.
///
///   parloop::resident scope(u, v);
///   for (int step = 0; step < 100; ++step) advance(u, v);
///   scope.to_host({&u[probe], sizeof u[probe]});
class resident {
public:
  template <class... Ranges>
  explicit resident(Ranges &&...ranges) : ranges_{byte_range(std::forward<Ranges>(ranges))...} {
    for (byte_range range : ranges_)
      parloop_keep(range.address(), range.size());
  }
  resident(const resident &) = delete;
  resident(resident &) = delete;
  resident &operator=(const resident &) = delete;
  ~resident() {
    for (byte_range range : ranges_)
      parloop_release(range.address(), range.size());
  }

  /// Call before the host reads.
  void to_host(byte_range part) const noexcept { parloop_to_host(part.address(), part.size()); }
  void to_host() const noexcept {
    for (byte_range range : ranges_)
      to_host(range);
  }

  /// Call after the host writes. Results in that range that were not brought to the host are lost.
  void to_device(byte_range part) const noexcept { parloop_to_device(part.address(), part.size()); }
  void to_device() const noexcept {
    for (byte_range range : ranges_)
      to_device(range);
  }

private:
  std::vector<byte_range> ranges_;
};

} // namespace parloop
// NOLINTEND(readability-identifier-naming)

#endif
