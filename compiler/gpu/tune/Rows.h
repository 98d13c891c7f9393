#ifndef PARLOOP_COMPILER_GPU_TUNE_ROWS_H
#define PARLOOP_COMPILER_GPU_TUNE_ROWS_H

#include "compiler/gpu/images/Forms.h"
#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// For iterations that each walk along rows of their own, as a recurrence must. A group passes the
/// rows through its memory a piece at a time, so that accesses are adjacent and made early.
///
/// Requires: \p N has no Active and no Effect.
/// Ensures:  each iteration does its arithmetic in its own order, and no other element is touched.
std::optional<Variant> stageRows(const LoopIR &IR, const Nest &N, const Architecture &Hardware);

} // namespace parloop::gpu

#endif
