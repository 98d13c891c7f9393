#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_STANDINS_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_STANDINS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Gives each iteration its own copy of a scalar whose address the body needs but the launch does
/// not have, such as a counter that a recursive lambda captures by reference. An iteration that
/// leaves its copy changed exits. Returns whether there was any.
///
/// Requires: the loop is simplified, so that the address is needed for good.
bool makeStandIns(LoopIR &IR);

} // namespace parloop

#endif
