// The C++ form of parloop.h, which says more about each function.
#ifndef PARLOOP_PARLOOP_HPP
#define PARLOOP_PARLOOP_HPP

#include "error.hpp"
#include "resident.hpp"

#include <cstdint>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming): the standard library's conventions.
namespace parloop {

struct device_info {
  std::string name; ///< As in PARLOOP_DEVICE.
  std::string description;
  bool is_gpu = false;
  unsigned compute_units = 0;
  std::uint64_t memory_bytes = 0;
};

inline std::vector<device_info> devices() {
  std::vector<parloop_device_info> found(parloop_list_devices(nullptr, 0));
  parloop_list_devices(found.data(), found.size());
  std::vector<device_info> result;
  for (const parloop_device_info &each : found)
    result.push_back(
        {each.name, each.description, each.is_gpu != 0, each.compute_units, each.memory_bytes});
  return result;
}

inline bool has_gpu() noexcept { return parloop_has_gpu() != 0; }

/// Where this thread's last marked loop ran: a device's name or "sequential"; empty before the
/// first.
inline std::string_view last_device() noexcept { return parloop_last_device(); }

/// While it lives, this thread's marked loops run on the named device.
class device_scope {
public:
  /// Throws device_error if there is no such device.
  [[nodiscard]] explicit device_scope(const char *name) {
    if (parloop_push_device(name) != 0)
      throw device_error(parloop_last_error());
  }
  [[nodiscard]] explicit device_scope(std::string_view name)
      : device_scope(std::string(name).c_str()) {}
  device_scope(const device_scope &) = delete;
  device_scope &operator=(const device_scope &) = delete;
  ~device_scope() { parloop_pop_device(); }
};

/// Throws device_error if the chosen device cannot start.
inline void warm_up() {
  if (parloop_warm_up() != 0)
    throw device_error(parloop_last_error());
}

using counters = parloop_counters;

inline counters read_counters() noexcept {
  counters result;
  parloop_read_counters(&result);
  return result;
}

inline void release_cached_memory() noexcept { parloop_release_cached_memory(); }

} // namespace parloop
// NOLINTEND(readability-identifier-naming)

#endif
