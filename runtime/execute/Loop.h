#ifndef PARLOOP_RUNTIME_EXECUTE_LOOP_H
#define PARLOOP_RUNTIME_EXECUTE_LOOP_H

#include "runtime/dispatch/Shortcut.h"
#include "runtime/execute/gpu/Variants.h"
#include "runtime/memory/Residency.h"
#include "runtime/profile/Profile.h"

#include <list>

namespace parloop::runtime {

/// Where the last launch found its data. The next needs no more than this, if nothing has moved.
struct Preparation {
  struct Place {
    Buffer Memory; ///< Empty if the base has no bytes.
    std::uint64_t Origin = 0;
  };

  Residency::State When;
  Traffic Moved; ///< Empty unless When is set.
  std::vector<Place> Bases;
  Buffer PageTable;
  /// The values of Loop::InspectorInputs, if an inspection was needed.
  std::vector<std::uint64_t> Inspected;
  std::vector<std::uint64_t> Tuned; ///< Those of Loop::VariantInputs.
};

/// What follows from one set of bounds, strides and addresses.
struct Verdict {
  std::vector<std::uint64_t> Key;
  Findings Found;
  /// Why the loop must run sequentially; empty if it may run, perhaps after an inspection.
  std::string Refusal;
  Scheduler Schedules;
  Preparation Ready;
};

/// A decoded plan, and what its launches have learned.
class Loop {
public:
  Loop(abi::Plan Decoded, LoopRecord &Record);

  /// Reads the captures and cells into Values. Returns false if the counter would wrap.
  bool evaluate(std::uint64_t *Slots, Residency &Data);
  /// Of the marked loop, given the current Values.
  std::uint64_t iterations() const { return Values[Plan.Grid[0]]; }
  Cause cause() const { return {Plan.File, Plan.Line, "launch"}; }
  std::vector<std::uint64_t> valuesOf(std::span<const abi::NodeId> Nodes) const;
  bool hasValues(std::span<const abi::NodeId> Nodes, std::span<const std::uint64_t> Wanted) const {
    return std::ranges::equal(Wanted, Nodes, {}, {}, [&](abi::NodeId Id) { return Values[Id]; });
  }
  /// For the current Values. The reference lasts until the next call.
  Verdict &check();
  /// Whether check() already has its answer.
  bool isChecked() const;
  /// Gives the cells their values after the loop, from the setup and the \p Status buffer.
  void storeOutputs(std::span<const std::uint64_t> Status, Residency &Data) const;

  const abi::Plan Plan;
  /// Whether the kernels or the setup depend on the floating-point environment.
  const bool ComputesFloats;
  /// Whether the host must read the status buffer after a launch.
  const bool ReportsStatus;
  /// The setup nodes that the inspector is given.
  const std::vector<abi::NodeId> InspectorInputs;
  /// Those that the choice of a variant depends on.
  const std::vector<abi::NodeId> VariantInputs;
  LoopRecord &Record;
  std::vector<std::uint64_t> Values;
  std::map<const Accelerator *, Kernels> Built;
  DeviceChoice Device;
  // For `auto`.
  choice::History Past;
  choice::Shortcut *Quick = nullptr;
  bool SuitsNoGpu = false;

private:
  std::vector<abi::NodeId> Inputs;
  std::list<Verdict> Recent; ///< The latest first.
};

} // namespace parloop::runtime

#endif
