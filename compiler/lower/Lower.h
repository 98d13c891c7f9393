#ifndef PARLOOP_COMPILER_LOWER_LOWER_H
#define PARLOOP_COMPILER_LOWER_LOWER_H

#include "compiler/ir/Kernel.h"
#include "compiler/lower/LocalVariables.h"
#include "compiler/lower/MarkedLoop.h"

namespace parloop {

/// Translates a marked loop, all but its initialization, with every call inlined.
///
/// Every variable becomes memory and every load goes through a temporary; simplifyKernel undoes
/// both. What a device cannot do becomes an Obstacle, and what never returns an Exit.
///
/// Ensures: \p Sources holds, for each capture, the expression that gives it on the host.
/// Refuses: only past a limit.
Outcome lowerLoop(Kernel &K, const MarkedLoop &Marked, LocalVariables &Locals,
                  std::vector<const clang::Expr *> &Sources);

} // namespace parloop

#endif
