#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_CPU_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_CPU_H

#include "runtime/execute/cpu/Probe.h"
#include "runtime/memory/Trial.h"
#include "runtime/support/Processors.h"

namespace parloop::runtime::cpu {

/// How a launch ran.
struct Report {
  unsigned Threads = 1;
  std::uint64_t Chunks = 1;
  InstructionSet Set = InstructionSet::Baseline;
  /// Threads had to be started, so its time says little of the next.
  bool Grew = false;
  /// Nothing has run.
  bool Declined = false;
  std::uint64_t Ticks = 0;
  double ProbeSeconds = 0;
};

struct Advice {
  /// The original loop may run instead, if that is quicker than the probes.
  bool MayDecline = false;
  /// What earlier launches suggest that one thread would take; 0 if there were none.
  std::uint64_t MeasuredTicks = 0;
  /// If set, it gets the results, and the program's arrays are left as they were.
  Trial *Withheld = nullptr;
};

/// The `cpu` device: runs loops in place, and has finished when it returns.
class Cpu {
public:
  explicit Cpu(Options Chosen);

  /// Leaves the results in \p Status, which has Plan.StatusWords words. If it throws, a Refusal or
  /// std::bad_alloc, no byte of the program has changed. Requires the default floating-point
  /// environment.
  Report run(const abi::Plan &Plan, std::span<const std::uint64_t> Values, const Findings &Found,
             const std::uint64_t *Slots, std::span<std::uint64_t> Status, const Advice &Advised);

  /// Follows every address of the accesses that \p Found has in conflict. Throws Refusal if it
  /// cannot.
  std::optional<Contest> findContest(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                                     const Findings &Found, const std::uint64_t *Slots);

  /// Starts all the threads.
  void warmUp() {
    team().share(threads(), threads(), [](unsigned, std::uint64_t) {});
  }
  void releaseMemory() { ScratchMemory().swap(Scratch); }
  /// The most threads that a launch gets.
  unsigned threads() { return team().size(); }
  unsigned startedThreads() const { return Threads ? Threads->started() : 1; }
  std::string describe();

private:
  Team &team();
  unsigned sharersFor(std::uint64_t Ticks);
  void prepare(Job &Launch);
  std::uint64_t runWhileShort(Job &Launch, std::uint64_t Chunks, const auto &Run);
  Report execute(Job &Launch, const Follower &Follow);

  Options Chosen;
  InstructionSet Set;
  std::optional<Team> Threads;
  /// For launches too small to be worth finding out how many processors there are.
  Team Alone = {1, false};
  /// The work so far that wanted more threads than had been started.
  std::uint64_t UnsharedTicks = 0;
  std::vector<std::uint64_t> Arguments, Bases, Records;
  ScratchMemory Scratch;
};

} // namespace parloop::runtime::cpu

#endif
