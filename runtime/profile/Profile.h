#ifndef PARLOOP_RUNTIME_PROFILE_PROFILE_H
#define PARLOOP_RUNTIME_PROFILE_PROFILE_H

#include "runtime/profile/Usage.h"

#include <set>
#include <vector>

namespace parloop::runtime {

/// What has happened to the loop on one source line, in all its instantiations.
struct LoopRecord {
  /// Counts a launch that did not run where it should have.
  void noteFallback(std::string_view Reason);

  /// By the names in Profile::Places.
  std::map<std::string_view, std::uint64_t> Runs;
  /// How often `auto` has had each reason.
  std::map<std::string_view, std::uint64_t> Choices;
  std::map<std::string, std::uint64_t, std::less<>> Fallbacks;
  std::uint64_t Inspections = 0; ///< How often its inspector kernel has run.
  std::uint64_t Chunks = 0;      ///< Of the launches that did not fit the device whole.
  Usage Used;
  /// Of the last launch that ran in parallel, if it is timed.
  std::string Device, Kernel, Grid;
  /// Of its timed launches on a GPU: the guess at their work, and that over the share of the device
  /// that each could keep busy.
  double GpuTicks = 0, GpuTicksWithIdle = 0;
  // Each of these messages appears once.
  bool ToldSequential = false, ToldNextDevice = false, ToldVerification = false;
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
  /// Between how many launches it came after another cause had emptied the device, and what it
  /// would otherwise have taken.
  std::uint64_t HiddenCount = 0, BytesHidden = 0;
  std::string Text; ///< For the timeline.
};

/// One transfer, as it went.
struct CopyCost {
  Activity Direction = Activity::ToDevice;
  std::uint64_t Bytes = 0;
  Interval When;
  double BusSeconds = 0;
};

struct Profile {
  LoopRecord &loopAt(const std::string &File, std::uint32_t Line);
  /// Null unless it is Timed.
  CopyRecord *copiesFor(const Cause &Reason);
  /// Returns copiesFor().
  CopyRecord *noteCopy(Usage &Used, const CopyCost &Cost, const Cause &Reason);
  /// A copy that lasts as long as the profile, for the timeline.
  std::string_view keep(const std::string &Text) { return *Texts.insert(Text).first; }

  bool Timed = false, Traced = false;
  /// Where loops can run: each back end, and the host. A record counts the runs of all of them.
  std::vector<std::string_view> Places;
  std::map<std::pair<std::string, std::uint32_t>, LoopRecord> Loops; ///< By file and line.
  std::map<std::tuple<std::string, std::uint32_t, std::string>, CopyRecord> Copies;
  std::uint64_t PeakDeviceBytes = 0;
  /// Of marked loops that reached no launch, as when the compiler has refused them.
  std::uint64_t UnrecordedRuns = 0;
  Timeline Trace;

private:
  std::set<std::string> Texts;
};

std::string formatProfile(const Profile &Records);

/// Where the profile and the trace go, with `%p` for the process id; empty for nowhere.
struct OutputPaths {
  std::string Profile, Trace;
};

/// Says why if it cannot. Without a `%p`, a forked child leaves a file to its parent.
void writeOutputs(const Profile &Records, const OutputPaths &Paths, bool IsForkedChild);

} // namespace parloop::runtime

#endif
