#ifndef PARLOOP_RUNTIME_SUPPORT_PROCESSORS_H
#define PARLOOP_RUNTIME_SUPPORT_PROCESSORS_H

#include <cstdint>
#include <string>
#include <string_view>

namespace parloop::runtime::cpu {

/// Each includes those before it. Only x86-64 has a choice; elsewhere it is Fast.
enum class InstructionSet : std::uint8_t { Baseline, Fast, Widest };

InstructionSet bestInstructionSet();
const char *nameOf(InstructionSet Set);

struct Options {
  /// 0 for as many as the process may use.
  unsigned Threads = 0;
  InstructionSet Limit = InstructionSet::Widest;
  /// How many processes of the job share this machine.
  unsigned Ranks = 1;
};

inline constexpr unsigned MaxThreads = 1024;

/// From the values of PARLOOP_THREADS and PARLOOP_CPU. Throws a FatalError that says what is valid.
Options parseOptions(std::string_view Threads, std::string_view Set);

/// How many threads the affinity mask and the control groups let run at once, if each of \p Ranks
/// processes takes its share.
unsigned usableProcessors(unsigned Ranks);

/// The tightest quota on the process, in processors and rounded up; 0 if there is none.
/// \p Membership is the text of /proc/self/cgroup, and \p Root where the groups are mounted.
unsigned processorQuota(std::string_view Membership, const std::string &Root);

} // namespace parloop::runtime::cpu

#endif
