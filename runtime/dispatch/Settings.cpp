#include "runtime/dispatch/Settings.h"
#include "runtime/drivers/Backends.h"
#include "runtime/support/Errors.h"
#include "runtime/support/Rank.h"
#include "runtime/support/Text.h"

#include <charconv>
#include <climits>
#include <cmath>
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

std::optional<DeviceChoice> tryParseDevice(std::string_view Value) {
  std::string Text = normalize(Value);
  DeviceChoice Choice;
  Choice.Sequential = Text == "sequential";
  Choice.Cpu = Text == "cpu";
  if (Text.empty() || Text == "auto" || Choice.Sequential || Choice.Cpu)
    return Choice;

  std::size_t Colon = Text.find(':');
  for (const Backend &Kind : knownBackends())
    if (trim(Text.substr(0, Colon)) == Kind.Name)
      Choice.Named = Kind.Name;
  Choice.Random = trim(Text.substr(0, Colon)) == "random";
  if ((!Choice.Named.empty() || Choice.Random) &&
      (Colon == std::string::npos ||
       parseIndex(trim(Text.substr(Colon + 1)), Choice.Index.emplace())))
    return Choice;
  return std::nullopt;
}

DeviceChoice parseDevice(std::string_view Value) {
  if (std::optional<DeviceChoice> Choice = tryParseDevice(Value))
    return *Choice;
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

DeviceChoice Settings::deviceFor(std::string_view File, unsigned Line) const {
  DeviceChoice Wanted = Device;
  for (const LoopDevice &Exception : Exceptions)
    if (Exception.matches(File, Line))
      Wanted = Exception.Device;
  return Wanted;
}

/// The position of \p Value among the \p Valid ones, of which the first is the default.
static unsigned parseChoice(const char *Name, std::string_view Value,
                            std::initializer_list<std::string_view> Valid, const char *Listed) {
  std::string Text = normalize(Value);
  if (const auto *Found = std::ranges::find(Valid, Text); Found != Valid.end() || Text.empty())
    return Text.empty() ? 0 : Found - Valid.begin();
  throw FatalError{
      concat("parloop: error: ", Name, " is '", Value, "'; valid values are ", Listed)};
}

LogLevel parseLogLevel(std::string_view Value) {
  return static_cast<LogLevel>(
      parseChoice("PARLOOP_LOG", Value, {"warn", "off", "launches"}, "off, warn and launches"));
}

Tuning parseTuning(std::string_view Value) {
  return static_cast<Tuning>(
      parseChoice("PARLOOP_TUNING", Value, {"auto", "always", "off"}, "auto, always and off"));
}

/// The number that \p Text begins with, or 0, and the unit after it.
static std::pair<double, std::string_view> splitQuantity(std::string_view Text) {
  double Number = 0;
  const char *End = std::from_chars(Text.begin(), Text.end(), Number, std::chars_format::fixed).ptr;
  return {Number, trim({End, Text.end()})};
}

std::uint64_t parseMemoryLimit(std::string_view Value) {
  constexpr double Least = 1024, Most = 0x1p62;
  std::string Text = normalize(Value);
  if (Text.empty())
    return 0;
  auto [Number, Unit] = splitQuantity(Text);
  if (std::size_t Power = std::string_view("kmgt").find(Unit.substr(0, 1));
      !Unit.empty() && Power != std::string_view::npos) {
    Number = std::ldexp(Number, 10 * (static_cast<int>(Power) + 1));
    Unit.remove_prefix(Unit.substr(1) == "ib" ? 2 : 1);
  }
  if ((Unit.empty() || Unit == "b") && Number >= Least && Number <= Most)
    return static_cast<std::uint64_t>(Number);
  throw FatalError{concat("parloop: error: PARLOOP_MEMORY_LIMIT is '", Value,
                          "'; it must be a size of at least 1K, such as 256K, 512M or 4G")};
}

std::optional<double> parseSliceTime(std::string_view Value) {
  std::string Text = normalize(Value);
  if (Text.empty() || Text == "auto")
    return std::nullopt;
  if (Text == "off")
    return 0;
  auto [Number, Unit] = splitQuantity(Text);
  for (auto [Name, Scale] : {std::pair{"s", 1.0}, {"ms", 1e-3}, {"us", 1e-6}})
    if (Unit == Name && Number > 0 && std::isfinite(Number))
      return Number * Scale;
  throw FatalError{concat("parloop: error: PARLOOP_SLICE is '", Value,
                          "'; it must be auto, off, or a time such as 50ms or 0.2s")};
}

ProcessorOptions parseProcessors(std::string_view Threads, std::string_view Set) {
  ProcessorOptions Result;
  if (!trim(Threads).empty() && (!parseIndex(trim(Threads), Result.Threads) ||
                                 Result.Threads == 0 || Result.Threads > MaxThreads))
    throw FatalError{concat("parloop: error: PARLOOP_THREADS is '", Threads,
                            "'; it must be a number from 1 to ", MaxThreads)};
  std::string Name = normalize(Set);
  if (Name.empty())
    return Result;
  using enum InstructionSet;
  for (InstructionSet Limit : {Baseline, Fast, Widest})
    if (Name == nameOf(Limit))
      return {Result.Threads, Limit};
  throw FatalError{concat("parloop: error: PARLOOP_CPU is '", Name, "'; valid values are ",
                          nameOf(Baseline), ", ", nameOf(Fast), " and ", nameOf(Widest))};
}

/// A set-user-ID program ignores the settings, which could make it overwrite any file.
static std::string_view variable(const char *Name) {
  const char *Value = secure_getenv(Name);
  return Value ? Value : "";
}

static std::string readPath(const char *Name, const Rank &Own) {
  std::string Path = Own.ownFile(std::string(trim(variable(Name))));
  char Directory[PATH_MAX];
  if (Path.empty() || Path[0] == '/' || !getcwd(Directory, sizeof Directory))
    return Path;
  return concat(Directory, "/", Path);
}

OutputPaths readOutputPaths() {
  Rank Own = Rank::read();
  return {readPath("PARLOOP_PROFILE", Own), readPath("PARLOOP_TRACE", Own)};
}

Settings readSettings() {
  Settings Result;
  Result.Log = parseLogLevel(variable("PARLOOP_LOG"));
  Result.Outputs = readOutputPaths();
  Result.Gpu.Effort = parseTuning(variable("PARLOOP_TUNING"));
  Result.Gpu.SliceSeconds = parseSliceTime(variable("PARLOOP_SLICE"));
  parseDevices(variable("PARLOOP_DEVICE"), Result);
  Result.Cpu = parseProcessors(variable("PARLOOP_THREADS"), variable("PARLOOP_CPU"));
  Result.Cpu.Job = Rank::read();
  Result.MemoryLimit = parseMemoryLimit(variable("PARLOOP_MEMORY_LIMIT"));
  Result.IsLenient = normalize(variable("PARLOOP_VERIFY")) == "lenient";
  Result.Verify =
      Result.IsLenient ||
      parseChoice("PARLOOP_VERIFY", variable("PARLOOP_VERIFY"),
                  {"0", "1", "off", "on", "no", "yes", "false", "true"}, "0, 1 and lenient") %
          2;
  Result.Gpu.PrefersSpirv = parseChoice("PARLOOP_OPENCL", variable("PARLOOP_OPENCL"),
                                        {"source", "spirv", "spir-v"}, "source and spirv");
  return Result;
}

} // namespace parloop::runtime
