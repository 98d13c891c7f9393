#ifndef PARLOOP_RUNTIME_CHECK_DEPENDENCE_H
#define PARLOOP_RUNTIME_CHECK_DEPENDENCE_H

#include "runtime/check/Sites.h"

namespace parloop::runtime::check {

/// Fills in the Conflicts and Independent of \p Result. Reorders the sites.
void findDependences(const abi::Plan &Plan, bool Promised, SiteTable &Table,
                     const Constraints &Known, Solver &Engine, Findings &Result);

/// Whether no two points of a nest conflict, given that they do not if its \p Given outer levels
/// differ.
bool areIndependent(unsigned Given, unsigned Levels, SiteTable &Table, const Constraints &Known,
                    Solver &Engine);
/// \p Budget is for the solver.
bool claimHolds(const abi::Plan &Plan, const abi::NestClaim &Claim,
                std::span<const std::uint64_t> Values, std::int64_t Budget);

} // namespace parloop::runtime::check

#endif
