#ifndef PARLOOP_COMPILER_GPU_TUNE_STRUCTS_H
#define PARLOOP_COMPILER_GPU_TUNE_STRUCTS_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// For iterations that each store several members of a large struct. The cache does not join
/// stores as it does loads, so the threads of a group exchange the members through its memory, and
/// adjacent threads store adjacent ones.
///
/// Requires: \p N has no Active and no Effect.
/// Ensures:  it stores just the same bytes.
std::optional<Variant> exchangeMembers(const LoopIR &IR, const Nest &N);

} // namespace parloop::gpu

#endif
