// The environment variables that steer the runtime.
#ifndef PARLOOP_RUNTIME_SETTINGS_H
#define PARLOOP_RUNTIME_SETTINGS_H

#include "runtime/device/Device.h"

#include <optional>
#include <string>
#include <string_view>

namespace parloop::runtime {

struct DeviceChoice {
  bool Sequential = false;
  /// Empty for `auto` and `sequential`.
  std::optional<Backend> Named;
  unsigned Index = 0;
};

enum class LogLevel : std::uint8_t { Off, Warn, Launches };

/// When tuned kernels run: where they gain, wherever they may, or never.
enum class Tuning : std::uint8_t { Auto, Always, Off };

struct Settings {
  DeviceChoice Device;
  LogLevel Log = LogLevel::Warn;
  /// Empty for no profile.
  std::string ProfilePath;
  Tuning Effort = Tuning::Auto;
};

// These throw a FatalError that lists the valid values. An empty value means the default.
DeviceChoice parseDevice(std::string_view Value);
LogLevel parseLogLevel(std::string_view Value);
Tuning parseTuning(std::string_view Value);
Settings readSettings();

/// PARLOOP_PROFILE, made absolute so that the program may change its directory.
std::string readProfilePath();

} // namespace parloop::runtime

#endif
