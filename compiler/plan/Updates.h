#ifndef PARLOOP_COMPILER_PLAN_UPDATES_H
#define PARLOOP_COMPILER_PLAN_UPDATES_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// For any combiner but Set.
abi::UpdateKind toUpdateKind(Combiner Combine);

/// Says of each update among the accesses of \p Plan how it combines, and with which it commutes.
void describeUpdates(const LoopIR &IR, abi::Plan &Plan);

} // namespace parloop

#endif
