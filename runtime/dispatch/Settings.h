// The environment variables that steer the runtime.
#ifndef PARLOOP_RUNTIME_DISPATCH_SETTINGS_H
#define PARLOOP_RUNTIME_DISPATCH_SETTINGS_H

#include "runtime/drivers/DeviceList.h"
#include "runtime/profile/Profile.h"
#include "runtime/support/Processors.h"

#include <optional>
#include <string>
#include <string_view>

namespace parloop::runtime {

struct DeviceChoice {
  bool Sequential = false, Cpu = false;
  /// For tests: each launch goes to any device at all. Index is the seed.
  bool Random = false;
  /// Set for an accelerator.
  std::optional<Backend> Named;
  /// Without one, each rank on a machine takes the next GPU.
  std::optional<unsigned> Index;

  bool isAuto() const { return !Sequential && !Cpu && !Random && !Named; }
};

/// The device of the loops in one file, or on one line of it.
struct LoopDevice {
  /// The end of the path, in whole names.
  std::string File;
  unsigned Line = 0;
  DeviceChoice Device;

  bool matches(std::string_view Path, unsigned At) const;
};

enum class LogLevel : std::uint8_t { Warn, Off, Launches };

/// When tuned kernels run: where they gain, wherever they may, or never.
enum class Tuning : std::uint8_t { Auto, Always, Off };

struct Settings {
  DeviceChoice Device;
  LogLevel Log = LogLevel::Warn;
  OutputPaths Outputs;
  Tuning Effort = Tuning::Auto;
  /// The last that matches a loop takes the place of Device.
  std::vector<LoopDevice> Exceptions = {};
  cpu::Options Cpu = {};
  DeviceOptions Devices = {};
  bool Verify = false, PrefersSpirv = false;
  /// A mismatch in a loop that rounds is only a remark.
  bool IsLenient = false;
};

// These throw a FatalError that lists the valid values. An empty value means the default.
DeviceChoice parseDevice(std::string_view Value);
std::optional<DeviceChoice> tryParseDevice(std::string_view Value);
/// A list such as `cuda,solver.cpp:42=cpu`.
void parseDevices(std::string_view Value, Settings &Into);
LogLevel parseLogLevel(std::string_view Value);
Tuning parseTuning(std::string_view Value);
/// Such as `256K` or `1.5 GiB`; 0 for no limit.
std::uint64_t parseMemoryLimit(std::string_view Value);
Settings readSettings();

/// They are absolute, so that the program may change its directory.
OutputPaths readOutputPaths();

} // namespace parloop::runtime

#endif
