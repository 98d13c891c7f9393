#ifndef PARLOOP_COMPILER_FRONTEND_LOWER_LOWER_H
#define PARLOOP_COMPILER_FRONTEND_LOWER_LOWER_H

#include "compiler/frontend/lower/CallTargets.h"
#include "compiler/frontend/lower/LocalVariables.h"
#include "compiler/frontend/lower/MarkedLoop.h"
#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Translates a marked loop, all but its initialization, with every call inlined.
///
/// Every variable becomes memory and every load goes through a temporary; simplifyLoop undoes
/// both. What a device cannot do becomes an Obstacle, and what never returns an Exit.
///
/// Ensures: \p Sources holds, for each capture, the expression that gives it on the host.
/// Refuses: only past a limit, or for a name that another file cannot export.
Outcome lowerLoop(LoopIR &IR, const MarkedLoop &Marked, LocalVariables &Locals,
                  TargetChoice &Choice, std::vector<const clang::Expr *> &Sources);

} // namespace parloop

#endif
