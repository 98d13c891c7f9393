#ifndef PARLOOP_RUNTIME_DEVICE_DEVICELIST_H
#define PARLOOP_RUNTIME_DEVICE_DEVICELIST_H

#include "runtime/device/Accelerator.h"

#include <atomic>

namespace parloop::runtime {

/// The machine's devices. A driver is loaded when its devices are first asked for.
class DeviceList {
public:
  /// \p MemoryLimit is for each device; 0 for none. With \p Timed, devices measure their kernels.
  DeviceList(std::span<const Backend> Backends, Processors &Cores, std::uint64_t MemoryLimit = 0,
             bool Timed = false);

  /// Null if no back end has that name.
  const Backend *backendNamed(std::string_view Name) const;
  const std::vector<std::unique_ptr<Accelerator>> &of(const Backend &Kind) {
    return load(Kind).Devices;
  }
  /// Null if the device is not there. Without an \p Index, each rank takes the next GPU.
  Accelerator *find(const Backend &Kind, std::optional<unsigned> Index);
  /// Those that `auto` may use, the best first.
  std::vector<Accelerator *> gpusOf(const Backend &Kind);
  /// Whether gpusOf() would load the driver, or has.
  bool mayHaveGpu(const Backend &Kind) const;
  /// Those whose drivers have been loaded.
  std::vector<Accelerator *> loaded() const;
  /// Why a back end has no device.
  const std::string &problemOf(const Backend &Kind) { return load(Kind).Problem; }
  /// A line for each value of PARLOOP_DEVICE that works here, and for each back end that does not.
  std::string describe(std::string_view Indent);

  /// Safe to ask while another thread is loading one.
  bool startedDriver() const { return Started; }

  const std::span<const Backend> Backends;
  /// The drivers' exit handlers may have run.
  std::atomic<bool> Exiting = false;
  /// This is a forked child, and the drivers' threads stayed in the parent.
  bool IsInherited = false;

private:
  struct Entry {
    bool Loaded = false;
    std::vector<std::unique_ptr<Accelerator>> Devices;
    std::string Problem;
  };

  Entry &load(const Backend &Kind);
  unsigned preferred(const Backend &Kind);

  Processors &Cores;
  const std::uint64_t MemoryLimit;
  const bool Timed;
  std::vector<Entry> Entries; ///< By back end.
  std::atomic<bool> Started = false;
};

inline constexpr const char *SequentialLabel = "sequential", *CpuLabel = "cpu";
inline constexpr const char *ForkedReason =
    "this process was forked after a device driver had started";

} // namespace parloop::runtime

#endif
