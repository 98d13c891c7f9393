#ifndef PARLOOP_COMPILER_GPU_TUNE_TEAMS_H
#define PARLOOP_COMPILER_GPU_TUNE_TEAMS_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// Gives each iteration a team of threads, which share its inner loops. With
/// \p KeepsFloatOrder they share no sum of floats.
std::vector<Variant> formTeams(const LoopIR &IR, const Nest &N, bool KeepsFloatOrder);

} // namespace parloop::gpu

#endif
