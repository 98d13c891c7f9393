// Finds the bytes that are written whichever way a branch goes.
#ifndef PARLOOP_RUNTIME_CHECK_TWINS_H
#define PARLOOP_RUNTIME_CHECK_TWINS_H

#include "runtime/check/Sites.h"

namespace parloop::runtime::check {

/// Follows the scopes of a trace. *Twins* are writes of one address, of which every path through a
/// branch has one, as in `if (x[i] > 0) y[i] = 1; else y[i] = 0`. It sets their Footprint::Twins.
class TwinFinder {
public:
  TwinFinder(const abi::Plan &Plan, SiteTable &Sites) : Plan(Plan), Sites(Sites) {}

  void open(const abi::Node &Opening) { Scopes.push_back({&Opening}); }
  /// The constraints must already be those of the scope around it.
  void close();
  void addAccess(std::uint32_t Index, const Affine &Address);

private:
  struct SureWrite {
    Affine Address;
    std::vector<std::uint32_t> Accesses;
  };
  struct Scope {
    bool isBranch() const { return Opening && Opening->Code == abi::Op::Assume; }

    const abi::Node *Opening = nullptr;
    std::vector<SureWrite> Writes = {};
    /// Of the last scope inside it that has closed.
    const abi::Node *InnerOpening = nullptr;
    std::vector<SureWrite> InnerWrites = {};
  };

  bool areOpposite(const abi::Node &First, const abi::Node &Second) const;
  void add(SureWrite Write);

  const abi::Plan &Plan;
  SiteTable &Sites;
  std::vector<Scope> Scopes = {{}};
};

} // namespace parloop::runtime::check

#endif
