#ifndef PARLOOP_RUNTIME_TOOL_SUMMARY_H
#define PARLOOP_RUNTIME_TOOL_SUMMARY_H

#include "runtime/profile/Timeline.h"

#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace parloop::runtime {

struct LoopRow {
  double secondsOf(Activity What) const { return Seconds[static_cast<unsigned>(What)]; }
  double copies() const { return secondsOf(Activity::ToDevice) + secondsOf(Activity::ToHost); }
  double total() const { return std::reduce(Seconds.begin(), Seconds.end()); }

  std::string Place, Runs, Grid;
  std::uint64_t SequentialRuns = 0, ParallelRuns = 0;
  double BusyShare = 1;
  std::array<double, ActivityNames.size()> Seconds = {};
  std::uint64_t Bytes = 0;
  /// How often each reason was given.
  std::map<std::string, std::uint64_t> Fallbacks, Choices;
};

struct CauseRow {
  std::string Cause, Place;
  bool LacksLine = false;
  double Seconds = 0;
  std::uint64_t Copied = 0, Forgotten = 0, Hidden = 0;
};

/// What the report needs of a profile. The texts are safe to print, and the costliest rows first.
struct Summary {
  std::vector<LoopRow> Loops;
  std::vector<CauseRow> Causes;
  std::uint64_t UnrecordedRuns = 0, Bytes = 0, PeakBytes = 0;
  double Seconds = 0;
};

/// Throws std::runtime_error, with a sentence that names the file.
Summary readProfile(const std::string &Path);

} // namespace parloop::runtime

#endif
