#ifndef PARLOOP_RUNTIME_PROFILE_H
#define PARLOOP_RUNTIME_PROFILE_H

#include "runtime/Usage.h"
#include "runtime/choice/Chooser.h"
#include "runtime/device/Device.h"

#include <map>

namespace parloop::runtime {

/// What has happened to the loop on one source line, in all its instantiations.
struct LoopRecord {
  std::array<std::uint64_t, AllBackends.size()> Runs = {};
  std::uint64_t CpuRuns = 0, SequentialRuns = 0;
  /// How often `auto` has had each reason.
  std::array<std::uint64_t, choice::WhyCount> Choices = {};
  std::uint64_t Inspections = 0; ///< How often its inspector kernel has run.
  Usage Used;
  // Each of these messages appears once.
  bool ToldSequential = false, ToldNextDevice = false;
};

/// The source line that makes data move, and how.
struct Cause {
  std::string_view File;
  std::uint32_t Line = 0;
  std::string_view Why;

  Cause because(std::string_view Other) const { return {File, Line, Other}; }
};

/// What one cause has cost.
struct CopyRecord {
  std::uint64_t Count = 0, BytesToDevice = 0, BytesToHost = 0;
  /// What the device had to give up, and must be sent again if a loop needs it.
  std::uint64_t BytesForgotten = 0;

  void add(std::uint64_t ToDevice, std::uint64_t ToHost) {
    ++Count;
    BytesToDevice += ToDevice;
    BytesToHost += ToHost;
  }
};

struct Profile {
  /// Null unless causes are being recorded.
  CopyRecord *copiesFor(const Cause &Reason);

  bool RecordsCauses = false;
  std::map<std::pair<std::string, std::uint32_t>, LoopRecord> Loops; ///< By file and line.
  std::map<std::tuple<std::string, std::uint32_t, std::string>, CopyRecord> Copies;
};

std::string formatProfile(const Profile &Records);

/// Writes to \p Pattern, with the process id for each `%p`, or says why it cannot. Without a `%p`,
/// a forked child leaves the file to its parent.
void writeProfile(const Profile &Records, std::string Pattern, bool IsForkedChild);

} // namespace parloop::runtime

#endif
