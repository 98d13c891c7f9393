#ifndef PARLOOP_COMPILER_GPU_TUNE_TEAMS_H
#define PARLOOP_COMPILER_GPU_TUNE_TEAMS_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// Gives each iteration a team of threads, which share its inner loops.
///
/// Ensures: a loop is shared only if each iteration has the elements that it writes to itself, and
///          carries nothing but reductions. With \p KeepsFloatOrder no sum of floats is one.
std::vector<Variant> formTeams(const LoopIR &IR, const Nest &N, bool KeepsFloatOrder);

} // namespace parloop::gpu

#endif
