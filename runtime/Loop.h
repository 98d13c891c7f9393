#ifndef PARLOOP_RUNTIME_LOOP_H
#define PARLOOP_RUNTIME_LOOP_H

#include "runtime/Profile.h"
#include "runtime/Variants.h"

#include <list>

namespace parloop::runtime {

struct Accelerator;

/// What follows from one set of bounds, strides and addresses.
struct Verdict {
  std::vector<std::uint64_t> Key;
  Findings Found;
  /// Why the loop must run sequentially; empty if it may run, perhaps after an inspection.
  std::string Refusal;
  Scheduler Schedules;
};

/// A decoded plan, and what its launches have learned.
class Loop {
public:
  Loop(abi::Plan Decoded, LoopRecord &Record);

  /// Reads the captures and cells into Values. Returns false if the counter would wrap.
  bool evaluate(std::uint64_t *Slots);
  /// Of the marked loop, given the current Values.
  std::uint64_t iterations() const { return Values[Plan.Grid[0]]; }
  /// For the current Values. The reference lasts until the next call.
  Verdict &check();
  /// Gives the cells their values after the loop, from the setup and the \p Status buffer.
  void storeOutputs(std::span<const std::uint64_t> Status) const;

  const abi::Plan Plan;
  /// Whether the kernels or the setup depend on the floating-point environment.
  const bool ComputesFloats;
  LoopRecord &Record;
  std::vector<std::uint64_t> Values;
  std::map<const Accelerator *, Kernels> Built;

private:
  std::vector<abi::NodeId> Inputs;
  std::list<Verdict> Recent; ///< The latest first.
};

} // namespace parloop::runtime

#endif
