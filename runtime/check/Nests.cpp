// Tests the claims on which reordered inner loops rest.
#include "runtime/check/Dependence.h"
#include "runtime/check/Interpreter.h"

namespace parloop::runtime::check {

/// A plan with the setup of \p Whole and the trace of \p Claim.
static abi::Plan planOf(const abi::Plan &Whole, const abi::NestClaim &Claim) {
  abi::Plan Own;
  Own.SetupSize = Whole.SetupSize;
  Own.Nodes.assign(Whole.Nodes.begin(), Whole.Nodes.begin() + Whole.SetupSize);
  Own.Nodes.insert(Own.Nodes.end(), Claim.Trace.begin(), Claim.Trace.end());
  Own.Bases.emplace_back();
  for (auto [Size, Kind] : Claim.Accesses)
    Own.Accesses.push_back({.Text = {}, .Size = Size, .Kind = Kind});
  return Own;
}

bool claimHolds(const abi::Plan &Plan, const abi::NestClaim &Claim,
                std::span<const std::uint64_t> Values, std::int64_t Budget) {
  abi::Plan Own = planOf(Plan, Claim);
  std::vector<Footprint> Footprints;
  Solver Engine;
  Constraints Known(Engine);
  SiteTable Table(Own, Known, Footprints);
  Engine.setBudget(Budget);
  Interpreter Walk(Own, Values, Known, Table);
  Walk.run();
  Engine.setBudget(Budget);
  return Walk.Exits.empty() &&
         areIndependent(Claim.GivenLevels, Claim.Levels, Table, Known, Engine);
}

} // namespace parloop::runtime::check
