// How many of the host's processors the runtime may use, and its threads on them.
#ifndef PARLOOP_RUNTIME_SUPPORT_PROCESSORS_H
#define PARLOOP_RUNTIME_SUPPORT_PROCESSORS_H

#include "parloop/abi/Strategy.h"
#include "runtime/support/Rank.h"
#include "runtime/support/ThreadPool.h"

#include <optional>
#include <string>
#include <string_view>

namespace parloop::runtime {

using abi::InstructionSet;

const char *nameOf(InstructionSet Set);

inline constexpr unsigned MaxThreads = 1024;

struct ProcessorOptions {
  /// For a launch; 0 for as many as the process may use.
  unsigned Threads = 0;
  InstructionSet Limit = InstructionSet::Widest;
  Rank Job = {};
};

/// Asks the system nothing until it must, since most small programs never need a thread.
class Processors {
public:
  explicit Processors(ProcessorOptions Chosen = {});

  /// Where the process may run, even if OpenMP has bound its main thread to one place.
  const cpu_set_t &allowed();
  /// How many threads can run at once, given that mask, the control groups and the other ranks.
  unsigned usable();
  /// The most threads that a launch gets.
  unsigned threads() { return Chosen.Threads != 0 ? Chosen.Threads : usable(); }
  /// Launches and copies share it.
  ThreadPool &pool();
  /// Counting the caller.
  unsigned startedThreads() const { return Pool ? Pool->started() : 1; }
  /// "16 threads, avx512".
  std::string describe();

  const ProcessorOptions Chosen;
  const InstructionSet Instructions;
  /// How many of the runtime's threads are busy with something other than a launch.
  std::atomic<unsigned> Occupied = 0;

private:
  std::optional<cpu_set_t> Allowed;
  unsigned Usable = 0;
  std::optional<ThreadPool> Pool;
};

/// The tightest quota on the process, in processors and rounded up; 0 if there is none.
/// \p Membership is the text of /proc/self/cgroup, and \p Root where the groups are mounted.
unsigned processorQuota(std::string_view Membership, const std::string &Root);

} // namespace parloop::runtime

#endif
