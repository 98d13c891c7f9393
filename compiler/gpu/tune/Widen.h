#ifndef PARLOOP_COMPILER_GPU_TUNE_WIDEN_H
#define PARLOOP_COMPILER_GPU_TUNE_WIDEN_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// Joins the neighbouring loads and stores at the top of \p Body, which jam has made, into wide
/// ones. Members of structs may have any types.
///
/// \p Position is a multiple of \p Multiple. Returns the alignment that is needed, as an invariant.
///
/// Ensures: it stores just the same bytes, and loads none outside the span of those that it did.
const Expr *widenAccesses(Builder &B, const WindowChecks &Checks, Stmts &Body, Var *Position,
                          unsigned Multiple);

} // namespace parloop::gpu

#endif
