// The environment variables that configure the runtime.
#ifndef PARLOOP_RUNTIME_DISPATCH_SETTINGS_H
#define PARLOOP_RUNTIME_DISPATCH_SETTINGS_H

#include "runtime/execute/gpu/Launch.h"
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
  /// The name of a back end, for one of its devices.
  std::string_view Named;
  /// Without one, each rank on a machine takes the next GPU.
  std::optional<unsigned> Index;

  bool isAuto() const { return !Sequential && !Cpu && !Random && Named.empty(); }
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

struct Settings {
  /// That of the loop at that place.
  DeviceChoice deviceFor(std::string_view File, unsigned Line) const;
  /// Whether the log, the profile or verification must see every launch.
  bool watchesLaunches() const { return Log == LogLevel::Launches || isTimed() || Verify; }
  bool isTimed() const { return !Outputs.Profile.empty() || !Outputs.Trace.empty(); }

  DeviceChoice Device;
  /// The last that matches a loop takes the place of Device.
  std::vector<LoopDevice> Exceptions;
  LogLevel Log = LogLevel::Warn;
  OutputPaths Outputs;
  ProcessorOptions Cpu;
  GpuOptions Gpu;
  std::uint64_t MemoryLimit = 0; ///< For each device; 0 for none.
  bool Verify = false;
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
/// Such as `50ms` or `0.2 s`; 0 for `off`.
std::optional<double> parseSliceTime(std::string_view Value);
/// From the values of PARLOOP_THREADS and PARLOOP_CPU.
ProcessorOptions parseProcessors(std::string_view Threads, std::string_view Set);
Settings readSettings();

/// They are absolute, so that the program may change its directory.
OutputPaths readOutputPaths();

} // namespace parloop::runtime

#endif
