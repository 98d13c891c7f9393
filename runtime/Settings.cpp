#include "runtime/Settings.h"
#include "runtime/Errors.h"
#include "runtime/Text.h"

#include <charconv>
#include <climits>
#include <cstdlib>
#include <unistd.h>
#include <utility>

namespace parloop::runtime {

static std::string normalize(std::string_view Value) {
  std::string Result(trim(Value));
  for (char &C : Result)
    if (C >= 'A' && C <= 'Z')
      C += 'a' - 'A';
  return Result;
}

static bool parseIndex(std::string_view Text, unsigned &Index) {
  const char *Begin = Text.data(), *End = Begin + Text.size();
  auto [Stop, Error] = std::from_chars(Begin, End, Index);
  return Error == std::errc() && Stop == End;
}

DeviceChoice parseDevice(std::string_view Value) {
  std::string Text = normalize(Value);
  DeviceChoice Choice;
  Choice.Sequential = Text == "sequential";
  Choice.Cpu = Text == "cpu";
  if (Text.empty() || Text == "auto" || Choice.Sequential || Choice.Cpu)
    return Choice;

  std::size_t Colon = Text.find(':');
  for (Backend Kind : AllBackends)
    if (trim(Text.substr(0, Colon)) == nameOf(Kind))
      Choice.Named = Kind;
  Choice.Random = trim(Text.substr(0, Colon)) == "random";
  if ((Choice.Named || Choice.Random) &&
      (Colon == std::string::npos || parseIndex(trim(Text.substr(Colon + 1)), Choice.Index)))
    return Choice;
  throw FatalError{concat("parloop: error: PARLOOP_DEVICE has '", Value,
                          "', which is not a device; valid values are auto, cuda[:N], opencl[:N], "
                          "cpu and sequential, each perhaps after FILE[:LINE]=")};
}

void parseDevices(std::string_view Value, Settings &Into) {
  for (bool HasDefault = false; !Value.empty();) {
    std::string_view Item = Value.substr(0, Value.find(','));
    Value.remove_prefix(std::min(Item.size() + 1, Value.size()));
    std::size_t Equals = Item.rfind('=');
    if (Equals == std::string_view::npos) {
      Into.Device = parseDevice(Item);
      if (std::exchange(HasDefault, true))
        throw FatalError{
            concat("parloop: error: PARLOOP_DEVICE has a second device for all loops, '", Item,
                   "'; for some of them, write FILE[:LINE]=", trim(Item))};
      continue;
    }
    std::string_view Place = trim(Item.substr(0, Equals)), Name = trim(Item.substr(Equals + 1));
    std::size_t Colon = Place.rfind(':');
    LoopDevice New = {std::string(Place.substr(0, Colon)), 0, parseDevice(Name)};
    if (New.File.empty() || Name.empty() ||
        (Colon != std::string_view::npos &&
         (!parseIndex(Place.substr(Colon + 1), New.Line) || New.Line == 0)))
      throw FatalError{concat("parloop: error: PARLOOP_DEVICE has '", Item,
                              "', which is not of the form FILE[:LINE]=DEVICE")};
    Into.Exceptions.push_back(std::move(New));
  }
}

bool LoopDevice::matches(std::string_view Path, unsigned At) const {
  return (Line == 0 || Line == At) && (Path == File || Path.ends_with("/" + File));
}

LogLevel parseLogLevel(std::string_view Value) {
  std::string Text = normalize(Value);
  if (Text.empty() || Text == "warn")
    return LogLevel::Warn;
  if (Text == "off")
    return LogLevel::Off;
  if (Text == "launches")
    return LogLevel::Launches;
  throw FatalError{concat("parloop: error: PARLOOP_LOG is '", Value,
                          "'; valid values are off, warn and launches")};
}

Tuning parseTuning(std::string_view Value) {
  std::string Text = normalize(Value);
  if (Text.empty() || Text == "auto")
    return Tuning::Auto;
  if (Text == "always" || Text == "off")
    return Text == "off" ? Tuning::Off : Tuning::Always;
  throw FatalError{concat("parloop: error: PARLOOP_TUNING is '", Value,
                          "'; valid values are auto, always and off")};
}

/// A set-user-ID program ignores the settings, which could make it overwrite any file.
static std::string_view variable(const char *Name) {
  const char *Value = secure_getenv(Name);
  return Value ? Value : "";
}

std::string readProfilePath() {
  std::string Path(trim(variable("PARLOOP_PROFILE")));
  char Directory[PATH_MAX];
  if (Path.empty() || Path[0] == '/' || !getcwd(Directory, sizeof Directory))
    return Path;
  return concat(Directory, "/", Path);
}

Settings readSettings() {
  Settings Result = {{},
                     parseLogLevel(variable("PARLOOP_LOG")),
                     readProfilePath(),
                     parseTuning(variable("PARLOOP_TUNING"))};
  parseDevices(variable("PARLOOP_DEVICE"), Result);
  Result.Cpu = cpu::parseOptions(variable("PARLOOP_THREADS"), normalize(variable("PARLOOP_CPU")));
  return Result;
}

} // namespace parloop::runtime
