#include "runtime/Profile.h"
#include "runtime/Text.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace parloop::runtime {

using Json = nlohmann::ordered_json;

CopyRecord *Profile::copiesFor(const Cause &Reason) {
  if (!RecordsCauses)
    return nullptr;
  return &Copies[{std::string(Reason.File), Reason.Line, std::string(Reason.Why)}];
}

/// The costliest first.
static Json formatCopies(const Profile &Records) {
  std::multimap<std::uint64_t, Json, std::greater<>> Entries;
  for (const auto &[Key, Record] : Records.Copies) {
    const auto &[File, Line, Why] = Key;
    Entries.emplace(Record.BytesToDevice + Record.BytesToHost + Record.BytesForgotten,
                    Json{{"file", File},
                         {"line", Line},
                         {"cause", Why},
                         {"count", Record.Count},
                         {"bytes_to_device", Record.BytesToDevice},
                         {"bytes_to_host", Record.BytesToHost},
                         {"bytes_forgotten", Record.BytesForgotten}});
  }
  Json List = Json::array();
  for (auto &[Bytes, Entry] : Entries)
    List.push_back(std::move(Entry));
  return List;
}

std::string formatProfile(const Profile &Records) {
  Json List = Json::array();
  std::uint64_t ToDevice = 0, ToHost = 0;
  for (const auto &[Place, Record] : Records.Loops) {
    const Usage &Used = Record.Used;
    ToDevice += Used.BytesToDevice;
    ToHost += Used.BytesToHost;
    Json Entry;
    Entry["file"] = Place.first;
    Entry["line"] = Place.second;
    for (Backend Kind : AllBackends)
      Entry["runs"][nameOf(Kind)] = Record.Runs[static_cast<unsigned>(Kind)];
    Entry["runs"]["cpu"] = Record.CpuRuns;
    Entry["runs"]["sequential"] = Record.SequentialRuns;
    Entry["choices"] = Json::object();
    for (unsigned Reason = 0; Reason < choice::WhyCount; ++Reason)
      if (std::uint64_t Count = Record.Choices[Reason])
        Entry["choices"][describe(static_cast<choice::Why>(Reason))] = Count;
    Entry["inspections"] = Record.Inspections;
    Entry["bytes_to_device"] = Used.BytesToDevice;
    Entry["bytes_to_host"] = Used.BytesToHost;
    Entry["kernel_seconds"] = Used.KernelSeconds;
    Entry["inspector_seconds"] = Used.InspectorSeconds;
    Entry["build_seconds"] = Used.BuildSeconds;
    Entry["to_device_seconds"] = Used.ToDeviceSeconds;
    Entry["to_host_seconds"] = Used.ToHostSeconds;
    List.push_back(std::move(Entry));
  }
  Json Whole;
  Whole["bytes_to_device"] = ToDevice;
  Whole["bytes_to_host"] = ToHost;
  Whole["loops"] = std::move(List);
  Whole["copies"] = formatCopies(Records);
  // A file name need not be UTF-8.
  return Whole.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void writeProfile(const Profile &Records, std::string Pattern, bool IsForkedChild) {
  if (Pattern.empty() || (IsForkedChild && Pattern.find("%p") == std::string::npos))
    return;
  for (std::size_t At = 0; (At = Pattern.find("%p")) != std::string::npos;)
    Pattern.replace(At, 2, std::to_string(getpid()));

  std::string Text = formatProfile(Records);
  if (std::FILE *File = std::fopen(Pattern.c_str(), "we")) {
    bool Written = std::fwrite(Text.data(), 1, Text.size(), File) == Text.size();
    if (std::fclose(File) == 0 && Written)
      return;
  }
  printLine(concat("parloop: warning: cannot write the profile to '", Pattern,
                   "': ", std::strerror(errno)));
}

} // namespace parloop::runtime
