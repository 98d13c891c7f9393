#ifndef PARLOOP_COMPILER_ANALYSIS_ACCURACY_H
#define PARLOOP_COMPILER_ANALYSIS_ACCURACY_H

#include "compiler/ir/Kernel.h"

namespace parloop {

/// How far the liberties in floating point may move the results. It may err towards Unstable.
abi::Accuracy accuracyOf(const Kernel &K);

} // namespace parloop

#endif
