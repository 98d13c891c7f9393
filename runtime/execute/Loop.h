#ifndef PARLOOP_RUNTIME_EXECUTE_LOOP_H
#define PARLOOP_RUNTIME_EXECUTE_LOOP_H

#include "parloop/abi/Rows.h"
#include "runtime/check/Translation.h"
#include "runtime/profile/Profile.h"
#include "runtime/support/RecentMap.h"

#include <memory>

namespace parloop::runtime {

/// What an executor or a policy has worked out from a verdict, kept for as long as that is.
struct Memo {
  virtual ~Memo() = default;
};

/// What follows from one set of bounds, strides and addresses.
struct Verdict {
  Findings Found;
  /// Why the loop must run sequentially; empty if it may run, perhaps after an inspection.
  std::string Refusal = {};
  std::unique_ptr<Memo> ForGpu = {}, ForAuto = {}, ForRows = {};
};

/// The \p T in \p Slot, which is made from \p Arguments on first use.
template <typename T> T &memoIn(std::unique_ptr<Memo> &Slot, const auto &...Arguments) {
  if (!Slot)
    Slot = std::make_unique<T>(Arguments...);
  return static_cast<T &>(*Slot);
}

/// The bits of each setup node of a plan.
using SetupValues = std::vector<std::uint64_t>;

std::vector<std::uint64_t> valuesOf(const SetupValues &Values, std::span<const abi::NodeId> Nodes);
inline bool hasValues(const SetupValues &Values, std::span<const abi::NodeId> Nodes,
                      std::span<const std::uint64_t> Wanted) {
  return std::ranges::equal(Wanted, Nodes, {}, {}, [&](abi::NodeId Id) { return Values[Id]; });
}

/// A decoded plan, and the verdicts of its latest launches.
class Loop {
public:
  Loop(abi::Plan Decoded, LoopRecord &Record);

  void addFlatForm(abi::FlatForm Form);

  Cause cause() const { return {Plan.File, Plan.Line, "launch"}; }
  std::shared_ptr<Verdict> check(const SetupValues &Values);
  /// Whether check() already has its answer.
  bool isChecked(const SetupValues &Values) const;
  bool runsOn(abi::Target Where) const;

  const abi::Plan Plan;
  /// Whether the kernels or the setup depend on the floating-point environment.
  const bool ComputesFloats;
  /// Whether it has reductions, for which the host must wait.
  const bool HasResults;
  LoopRecord &Record;
  /// As in abi::FlatForm. Flat is null if it has none.
  std::unique_ptr<Loop> Flat;
  std::vector<abi::RowTable> Tables;
  bool RowsMayMove = false;
  /// As in abi::Plan.
  std::vector<std::uint64_t> Learned;
  std::unique_ptr<Memo> ForCpu, ForRehearsals;

private:
  bool isLatest(const SetupValues &Values) const;
  /// Whether a \p Key that Verdicts lacks has probably been missed before.
  bool isRecurring(const SetupValues &Key);

  std::vector<abi::NodeId> Inputs;
  Translator Checker;
  RecentMap<SetupValues, std::shared_ptr<Verdict>> Verdicts; ///< By the values of Inputs.
  /// Verdicts that never come again would only fill the processor's cache, so this grows for those
  /// that do.
  std::size_t Room = 64;
  std::vector<std::uint16_t> Misses;
};

} // namespace parloop::runtime

#endif
