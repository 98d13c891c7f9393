#ifndef PARLOOP_RUNTIME_CHECK_DEPENDENCE_H
#define PARLOOP_RUNTIME_CHECK_DEPENDENCE_H

#include "runtime/check/Sites.h"

namespace parloop::runtime::check {

/// Fills in the Conflicts and Independent of \p Result. Reorders the sites.
void findDependences(const abi::Plan &Plan, bool Promised, SiteTable &Table,
                     const Constraints &Known, Solver &Engine, Findings &Result);

} // namespace parloop::runtime::check

#endif
