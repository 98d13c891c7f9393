#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_JOB_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_JOB_H

#include "runtime/check/Check.h"
#include "runtime/execute/Cost.h"
#include "runtime/execute/Loop.h"
#include "runtime/execute/cpu/Answers.h"
#include "runtime/execute/cpu/Partition.h"
#include "runtime/execute/cpu/Pool.h"
#include "runtime/memory/MovedRows.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/ThreadPool.h"

#include <optional>
#include <utility>

namespace parloop::runtime::cpu {

inline constexpr ByteRange UserSpace = {0, 1ULL << 57};

/// What the earlier launches of a loop have found out.
struct Experience : Memo {
  Answers Distinct;
  /// By base: the last windows that had to be widened, from its origin.
  std::vector<std::vector<abi::NativeWindow>> Reached;
  std::uint64_t TrackedBytes = 0; ///< The memory that the tracker last needed.
};

/// Such a strategy compares no reads with windows, and writes only in place.
inline bool runsNests(const abi::Strategy &Way) {
  return Way.Target == abi::Target::Cpu && Way.Steps[0].Levels[0].Count != abi::None;
}

/// One launch on the CPU.
struct Job {
  /// Throws Refusal if the loop has no code for the CPU.
  Job(const abi::Plan &Plan, std::span<const std::uint64_t> Values, const Findings &Found,
      const std::uint64_t *Slots, ThreadPool &Threads, const Pool &Private, ScratchMemory &Scratch,
      Experience &Past);
  Job(const Job &) = delete;

  const abi::Plan &Plan;
  std::span<const std::uint64_t> Values;
  const Findings &Found;
  const abi::NativeCode &Code;
  ThreadPool &Threads;
  /// No more threads may run than it has slices.
  const Pool &Private;
  ScratchMemory &Scratch;
  Experience &Past;
  /// How many of the threads the work is worth.
  unsigned Sharers = 1;
  std::uint64_t Ticks = 0;
  /// The original loop may run instead, if that is quicker than the checks.
  bool MayDecline = false;
  /// As in Request.
  double SecondsForSpans = 0;
  /// The processor has the instructions of FindRanges.
  bool MayProbe = false;
  const RowPlaces *Rows = nullptr; ///< As in Request.
  /// Has the arguments, the bases and the windows, which are usually open.
  abi::Task Common = {};
  /// By access: the bytes that it may touch, where that is known.
  std::vector<std::optional<ByteRange>> Hulls;
  /// If a probe has settled the launch: where each of its chunks ends, and then by chunk and by
  /// access, the hulls of those that have ranges.
  std::vector<std::uint64_t> PartEnds;
  std::vector<ByteRange> PartHulls;

  /// What the hulls were by a probe that has not settled the launch, and may have been misled.
  std::vector<std::optional<ByteRange>> LikelyHulls;
  /// No two iterations update the same byte, so they need neither copies nor atomics.
  bool AreUpdatesApart = false;

  // What the checks have cost.
  double ProbeSeconds = 0;
  /// How often the addresses of each iteration have been followed.
  unsigned Inspections = 0;
  /// Later launches are likely to gain from that.
  bool Invests = false;
  /// The spans have been given up for taking too long.
  bool IsOutOfTime = false;

  abi::Task taskFor(unsigned Thread) const;
  std::uint64_t count(unsigned Level) const { return Values[Plan.Grid[Level]]; }
  bool writes(std::size_t A) const { return Plan.Accesses[A].Kind != abi::AccessKind::Read; }
  bool updates(std::size_t A) const { return Plan.Accesses[A].Kind == abi::AccessKind::Update; }
  /// Whether even a lone thread must not update in place without atomics: the program's other
  /// threads may be updating too, or a routine may take two bases that overlap to be apart.
  bool updatesNeedCopies() const;
  /// Where the base of an access points.
  std::uint64_t originOf(std::size_t A) const { return Common.Bases[Plan.Accesses[A].Base]; }
  ByteRange hullOf(std::size_t A) const { return Hulls[A].value_or(Everywhere); }
  /// Of just the iterations in \p Part, as far as that is known.
  ByteRange hullOf(std::size_t A, Iterations Part) const;
  bool mayOverlap(std::size_t A, std::size_t B) const { return hullOf(A).overlaps(hullOf(B)); }
  IndependentLevels independentLevels() const;
  /// Points those of \p Bases whose hulls lie in \p Old, and their accesses, to a copy at \p New.
  void moveBases(std::span<std::uint64_t> Bases, std::span<const ByteRange> BaseHulls,
                 ByteRange Old, std::uint64_t New);
  /// Like isReadable, but it asks only once about any byte, and shares a long range among threads.
  bool proveReadable(ByteRange Bytes) const;
  /// Chunks for \p Workers threads to run a probe on, of at most about \p Longest iterations.
  Partition cutMarkedLoop(unsigned Workers, std::uint64_t Longest = UINT64_MAX) const;
  /// The writes that a read may meet, so that a second run might store other values.
  std::vector<std::size_t> writesInPlace() const;

private:
  std::vector<std::uint64_t> Words; ///< The arguments, and then the bases.
  std::vector<abi::NativeWindow> OpenWindows;
  std::uint64_t NoStop = abi::Finished;
  mutable RangeSet Readable;
};

} // namespace parloop::runtime::cpu

#endif
