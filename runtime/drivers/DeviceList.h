#ifndef PARLOOP_RUNTIME_DRIVERS_DEVICELIST_H
#define PARLOOP_RUNTIME_DRIVERS_DEVICELIST_H

#include "runtime/device/Accelerator.h"

#include <atomic>

namespace parloop::runtime {

struct DeviceOptions {
  std::uint64_t MemoryLimit = 0; ///< For each device; 0 for none.
  /// This process among those of its job that share the machine.
  unsigned Rank = 0, Ranks = 1;
};

/// The machine's devices. A driver is loaded when its devices are first asked for.
class DeviceList {
public:
  explicit DeviceList(DeviceFinder Find, DeviceOptions Chosen = {}) : Find(Find), Chosen(Chosen) {}

  const std::vector<std::unique_ptr<Accelerator>> &of(Backend Kind) { return load(Kind).Devices; }
  /// The index of the device that this rank takes, unless another is named.
  unsigned preferred(Backend Kind);
  /// Those whose drivers have been loaded.
  std::vector<Accelerator *> loaded() const;
  /// Why a back end has no device.
  const std::string &problemOf(Backend Kind) { return load(Kind).Problem; }
  /// A line for each value of PARLOOP_DEVICE that works here, and for each back end that does not.
  std::string describe(std::string_view Indent);

  bool isLoaded(Backend Kind) const { return Backends[static_cast<unsigned>(Kind)].Loaded; }
  /// Safe to ask while another thread is loading one.
  bool startedDriver() const { return Started; }

private:
  struct Entry {
    bool Loaded = false;
    std::vector<std::unique_ptr<Accelerator>> Devices;
    std::string Problem;
  };

  Entry &load(Backend Kind);

  DeviceFinder Find;
  DeviceOptions Chosen;
  std::array<Entry, AllBackends.size()> Backends;
  std::atomic<bool> Started = false;
};

} // namespace parloop::runtime

#endif
