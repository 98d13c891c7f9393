#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_CPUEXECUTOR_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_CPUEXECUTOR_H

#include "runtime/execute/Executor.h"
#include "runtime/execute/cpu/Tracking.h"
#include "runtime/support/Processors.h"

namespace parloop::runtime::cpu {

/// The `cpu` device: runs loops in place, and has finished when it returns.
class CpuExecutor final : public Executor {
public:
  explicit CpuExecutor(Processors &Cores) : Cores(Cores) {}

  Outcome run(Request &Call) override;

  /// Follows every address of the accesses that \p Found has in conflict. Throws Refusal if it
  /// cannot.
  std::optional<Race> findRace(const abi::Plan &Plan, std::span<const std::uint64_t> Values,
                               const Findings &Found, const std::uint64_t *Slots);

  /// How many threads so much work should have.
  unsigned sharersFor(std::uint64_t Ticks);
  /// Starts all the threads.
  void warmUp() {
    Cores.pool().share(Cores.threads(), Cores.threads(), [](unsigned, std::uint64_t) {});
  }
  void releaseMemory() {
    ScratchMemory().swap(Scratch);
    ScratchMemory().swap(TileMemory);
    ScratchMemory().swap(PoolMemory);
    ScratchMemory().swap(CopyMemory);
  }

  /// Nests run wherever they may, even if they would not gain.
  bool PrefersNests = false;

private:
  class Execution;

  Processors &Cores;
  /// For launches too small to be worth finding out how many processors there are.
  ThreadPool Alone = {1, false};
  /// The work so far that wanted more threads than had been started.
  std::uint64_t UnsharedTicks = 0;
  ScratchMemory Scratch;
  /// For abi::Task::Scratch, abi::Task::Pool and Copies.
  ScratchMemory TileMemory, PoolMemory, CopyMemory;
};

} // namespace parloop::runtime::cpu

#endif
