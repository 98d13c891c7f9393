#include "runtime/profile/Profile.h"
#include "runtime/profile/Json.h"
#include "runtime/support/Text.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <unistd.h>

namespace parloop::runtime {

void LoopRecord::noteFallback(std::string_view Reason) {
  // A reason may hold a size, which differs from one launch to the next.
  constexpr std::size_t MostReasons = 16;
  auto Known = Fallbacks.find(Reason);
  if (Known == Fallbacks.end())
    Known = Fallbacks.emplace(Fallbacks.size() < MostReasons ? Reason : "other reasons", 0).first;
  ++Known->second;
}

LoopRecord &Profile::loopAt(const std::string &File, std::uint32_t Line) {
  auto [Entry, IsNew] = Loops.try_emplace({File, Line});
  if (Usage &Used = Entry->second.Used; IsNew) {
    for (std::string_view Place : Places)
      Entry->second.Runs[Place] = 0;
    Used.Timed = Timed;
    Used.Trace = Traced ? &Trace : nullptr;
    Used.Place = concat(File, ":", Line);
  }
  return Entry->second;
}

CopyRecord *Profile::copiesFor(const Cause &Reason) {
  if (!Timed)
    return nullptr;
  CopyRecord &Record = Copies[{std::string(Reason.File), Reason.Line, std::string(Reason.Why)}];
  if (Record.Text.empty())
    Record.Text =
        Reason.Line ? concat(Reason.Why, " at ", Reason.File, ":", Reason.Line) : Reason.Why;
  return &Record;
}

CopyRecord *Profile::noteCopy(Usage &Used, const CopyCost &Cost, const Cause &Reason) {
  bool GoesUp = Cost.Direction == Activity::ToDevice;
  (GoesUp ? Used.BytesToDevice : Used.BytesToHost) += Cost.Bytes;
  CopyRecord *Record = Cost.Bytes != 0 ? copiesFor(Reason) : nullptr;
  if (!Record)
    return nullptr;
  ++Record->Count;
  (GoesUp ? Record->BytesToDevice : Record->BytesToHost) += Cost.Bytes;
  Used.spend(Cost.Direction, Cost.When, {}, Record->Text);
  Used.BusSeconds += Cost.BusSeconds;
  Used.Forced[Record] += Cost.When.Seconds;
  return Record;
}

static Json describeCause(const auto &Key, const Json &More) {
  const auto &[File, Line, Why] = Key;
  Json Entry = {{"file", File}, {"line", Line}, {"cause", Why}};
  Entry.update(More);
  return Entry;
}

static Json listOf(auto &Entries) {
  Json List = Json::array();
  for (auto &[Cost, Entry] : Entries)
    List.push_back(std::move(Entry));
  return List;
}

/// The costliest first.
static Json formatCopies(const Profile &Records) {
  std::multimap<std::uint64_t, Json, std::greater<>> Entries;
  for (const auto &[Key, Record] : Records.Copies)
    Entries.emplace(Record.BytesToDevice + Record.BytesToHost + Record.BytesForgotten,
                    describeCause(Key, {{"count", Record.Count},
                                        {"bytes_to_device", Record.BytesToDevice},
                                        {"bytes_to_host", Record.BytesToHost},
                                        {"bytes_forgotten", Record.BytesForgotten},
                                        {"hidden_count", Record.HiddenCount},
                                        {"bytes_hidden", Record.BytesHidden}}));
  return listOf(Entries);
}

/// The costliest first.
static Json formatForced(const Profile &Records, const Usage &Used) {
  std::multimap<double, Json, std::greater<>> Entries;
  for (const auto &[Key, Record] : Records.Copies)
    if (auto Found = Used.Forced.find(&Record); Found != Used.Forced.end())
      Entries.emplace(Found->second, describeCause(Key, {{"seconds", Found->second}}));
  return listOf(Entries);
}

static Json formatLoop(const Profile &Records, const LoopRecord &Record) {
  const Usage &Used = Record.Used;
  Json Entry;
  for (std::string_view Place : Records.Places)
    Entry["runs"][std::string(Place)] = Record.Runs.at(Place);
  Entry["device"] = Record.Device;
  Entry["kernel"] = Record.Kernel;
  Entry["grid"] = Record.Grid;
  Entry["busy_share"] = Record.GpuTicks == 0 ? 1 : Record.GpuTicks / Record.GpuTicksWithIdle;
  Entry["choices"] = Json::object();
  for (auto [Reason, Count] : Record.Choices)
    Entry["choices"][std::string(Reason)] = Count;
  Entry["fallbacks"] = Record.Fallbacks;
  Entry["inspections"] = Record.Inspections;
  Entry["chunks"] = Record.Chunks;
  Entry["bytes_to_device"] = Used.BytesToDevice;
  Entry["bytes_to_host"] = Used.BytesToHost;
  for (std::size_t What = 0; What < ActivityNames.size(); ++What)
    Entry[concat(ActivityNames[What], "_seconds")] = Used.Seconds[What];
  Entry["bus_seconds"] = Used.BusSeconds;
  Entry["copies"] = formatForced(Records, Used);
  return Entry;
}

std::string formatProfile(const Profile &Records) {
  Json List = Json::array();
  std::uint64_t ToDevice = 0, ToHost = 0;
  for (const auto &[Place, Record] : Records.Loops) {
    ToDevice += Record.Used.BytesToDevice;
    ToHost += Record.Used.BytesToHost;
    List.push_back({{"file", Place.first}, {"line", Place.second}});
    List.back().update(formatLoop(Records, Record));
  }
  Json Whole = {{"format", ProfileFormat},
                {"version", ProfileVersion},
                {"bytes_to_device", ToDevice},
                {"bytes_to_host", ToHost},
                {"peak_device_bytes", Records.PeakDeviceBytes},
                {"unrecorded_runs", Records.UnrecordedRuns},
                {"loops", std::move(List)},
                {"copies", formatCopies(Records)}};
  return textOf(Whole, 2) + '\n';
}

static void writeFile(const char *What, std::string Path, bool IsForkedChild, const auto &Write) {
  if (Path.empty() || (IsForkedChild && Path.find("%p") == std::string::npos))
    return;
  Path = replaceAll(Path, "%p", concat(getpid()));
  if (std::FILE *File = std::fopen(Path.c_str(), "we")) {
    Write(File);
    bool Failed = std::ferror(File);
    if (std::fclose(File) == 0 && !Failed)
      return;
  }
  printLine(concat("parloop: warning: cannot write the ", What, " to '", Path,
                   "': ", std::strerror(errno)));
}

void writeOutputs(const Profile &Records, const OutputPaths &Paths, bool IsForkedChild) {
  writeFile("profile", Paths.Profile, IsForkedChild,
            [&](std::FILE *File) { std::fputs(formatProfile(Records).c_str(), File); });
  writeFile("trace", Paths.Trace, IsForkedChild,
            [&](std::FILE *File) { Records.Trace.write(File); });
}

} // namespace parloop::runtime
