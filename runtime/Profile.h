#ifndef PARLOOP_RUNTIME_PROFILE_H
#define PARLOOP_RUNTIME_PROFILE_H

#include "runtime/Usage.h"
#include "runtime/device/Device.h"

#include <map>

namespace parloop::runtime {

/// What has happened to the loop on one source line, in all its instantiations.
struct LoopRecord {
  std::array<std::uint64_t, AllBackends.size()> Runs = {};
  std::uint64_t SequentialRuns = 0;
  Usage Used;
  // Each of these messages appears once.
  bool ToldSequential = false, ToldNextDevice = false;
};

/// By file and line.
using Profile = std::map<std::pair<std::string, std::uint32_t>, LoopRecord>;

std::string formatProfile(const Profile &Loops);

/// Writes to \p Pattern, with the process id for each `%p`, or says why it cannot. Without a `%p`,
/// a forked child leaves the file to its parent.
void writeProfile(const Profile &Loops, std::string Pattern, bool IsForkedChild);

} // namespace parloop::runtime

#endif
