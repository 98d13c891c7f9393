#include "runtime/Settings.h"
#include "runtime/Errors.h"
#include "runtime/Text.h"

#include <charconv>
#include <climits>
#include <cstdlib>
#include <unistd.h>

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
  if (Text.empty() || Text == "auto" || Choice.Sequential)
    return Choice;

  std::size_t Colon = Text.find(':');
  for (Backend Kind : AllBackends)
    if (trim(Text.substr(0, Colon)) == nameOf(Kind))
      Choice.Named = Kind;
  if (Choice.Named &&
      (Colon == std::string::npos || parseIndex(trim(Text.substr(Colon + 1)), Choice.Index)))
    return Choice;
  throw FatalError{concat("parloop: error: PARLOOP_DEVICE is '", Value, "', ",
                          Text == "cpu" ? "but this version has no native CPU back end"
                                        : "which is not a device",
                          "; valid values are auto, cuda[:N], opencl[:N] and sequential")};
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
  return {parseDevice(variable("PARLOOP_DEVICE")), parseLogLevel(variable("PARLOOP_LOG")),
          readProfilePath(), parseTuning(variable("PARLOOP_TUNING"))};
}

} // namespace parloop::runtime
