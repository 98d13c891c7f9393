// Reuses the findings of a launch for another that differs only in where its arrays lie, as when a
// loop goes through the layers of a model or the slices of an array.
#ifndef PARLOOP_RUNTIME_CHECK_TRANSLATION_H
#define PARLOOP_RUNTIME_CHECK_TRANSLATION_H

#include "runtime/check/Check.h"

namespace parloop::runtime {

/// It applies to a plan whose trace does nothing with the address of a base but add to it, and to
/// launches in which nothing that is written lies near another base or a cell. The bases are then
/// checked apart from each other, and so wherever they are.
class Translator {
public:
  explicit Translator(const abi::Plan &Plan);

  /// As checkLaunch, which it calls unless the last launch that it has checked will do.
  Findings check(std::span<const std::uint64_t> Values);

private:
  using Values = std::span<const std::uint64_t>;

  bool findRoots();
  std::optional<Findings> translate(Values Now) const;
  bool areApart(const Findings &Found, Values Now) const;

  const abi::Plan &Plan;
  /// For each node, the address of the base that it is an offset from; or None.
  std::vector<abi::NodeId> Roots;
  std::vector<abi::NodeId> RootsOfAccesses;
  /// The setup nodes that the trace reads, and the loads of cells that an access could reach.
  std::vector<abi::NodeId> Inputs, Cells;
  const bool Applies;

  /// Empty if there is no such launch.
  std::vector<std::uint64_t> Last;
  Findings LastFound;
};

} // namespace parloop::runtime

#endif
