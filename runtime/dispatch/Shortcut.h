// Leaves small launches to the original loop in a few nanoseconds: no lock, no clock, and only the
// part of the setup that tells their size.
#ifndef PARLOOP_RUNTIME_DISPATCH_SHORTCUT_H
#define PARLOOP_RUNTIME_DISPATCH_SHORTCUT_H

#include "parloop/abi/Encoding.h"

#include <atomic>

namespace parloop::runtime {

/// Whether `cpu` and the original loop each give steady bits, which may differ. Identical calls
/// must not, so timing may not move such a loop from one to the other.
bool roundsDifferently(const abi::Plan &Plan);

/// Less work than this is over before anything could be gained.
std::uint64_t smallTicks(const abi::Plan &Plan);

struct Shortcut {
  /// Makes one for the loop, to last as long as the process. Returns null if the loop's size takes
  /// more than a few safe steps to find.
  static Shortcut *add(const abi::Header &Head, const abi::Plan &Plan);
  /// Whether to run the original loop without asking the runtime. With \p Busy, another thread is
  /// in the middle of a launch, which is worth waiting for only if this one is long.
  static bool applies(const char *EncodedPlan, const std::uint64_t *Slots, bool Busy);
  static bool exists(const char *EncodedPlan);

  /// Launches of fewer ticks are left to the original loop.
  std::atomic<std::uint64_t> Limit = 0;

  /// A setup node. Values are extended to 64 bits as their types say.
  struct Step {
    abi::Op Code = abi::Op::Const;
    std::uint8_t A = 0, B = 0, C = 0;
    std::uint8_t UnusedBits = 0;
    bool IsSigned = false;
    std::uint64_t Imm = 0;
  };

  std::uint64_t Id[2] = {};
  std::vector<Step> Steps;
  /// Their Trips name steps.
  std::vector<abi::LoopCost> Costs;
  /// A search may well end at once, so the original loop is given more of its first iterations.
  std::uint64_t FirstLimit = 0;
  /// The guess may be far out, so some launches must still be measured.
  bool IsSampled = false;
  /// It does not matter to its results whether another thread is launching.
  bool MayAvoidWaiting = true;
};

} // namespace parloop::runtime

#endif
