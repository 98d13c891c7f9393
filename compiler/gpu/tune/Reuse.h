// Variants in which the iterations of a thread share their loads.
//
// Both require: the nest has at most three levels, and no Active.
#ifndef PARLOOP_COMPILER_GPU_TUNE_REUSE_H
#define PARLOOP_COMPILER_GPU_TUNE_REUSE_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// For stencils and filters. A thread takes neighbouring rows and planes, whose windows overlap.
/// Adjacent threads stay on adjacent elements, so rows may have any length and any edges. A window
/// whose size is an argument gets a variant for each usual size, and one for the rest.
std::vector<Variant> shareWindows(const LoopIR &IR, const Nest &N);

/// For structs, interleaved channels and windows along a row. A thread takes consecutive
/// iterations, until their bytes make whole wide accesses. If \p MustBeLean, hardly more than one
/// access may be left for each iteration.
///
/// Requires: \p N has no Effect.
std::optional<Variant> packRecords(const LoopIR &IR, const Nest &N, bool MustBeLean);

} // namespace parloop::gpu

#endif
