#ifndef PARLOOP_COMPILER_GPU_STRATEGIES_H
#define PARLOOP_COMPILER_GPU_STRATEGIES_H

#include "compiler/gpu/Program.h"
#include "compiler/plan/PlanBuilder.h"

namespace parloop::gpu {

/// Prints the kernels of \p P into \p Kernels, and tells the plan how to launch them.
///
/// Refuses: if a kernel that every strategy needs has more parameters than a device accepts.
Outcome addStrategies(const Program &P, PlanBuilder &Plans, KernelText &Kernels);

} // namespace parloop::gpu

#endif
