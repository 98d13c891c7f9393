#ifndef PARLOOP_COMPILER_GPU_TUNE_STREAMS_H
#define PARLOOP_COMPILER_GPU_TUNE_STREAMS_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// One element for each step of a loop, which a variable stands in for.
struct Stream {
  /// In terms of the loop's index and of what the loop leaves alone.
  const Expr *Place;
  Var *Value;
};

/// A serial For that leaves its regular accesses to others.
///
///   for (j = 1; j < n; ++j)               x_last = x[0];
///     x[j] = a[j] - x[j - 1];             for (j = 1; j < n; ++j)
///                                           x_out = a_in - x_last, x_last = x_out;
struct StreamedLoop {
  /// To be run before the first step.
  Stmts Start;
  /// One step. It reads the values of Inputs, and leaves those of Outputs.
  Stmts Step;
  /// They may be loaded any time after Start, and stored any time up to the end of the loop.
  std::vector<Stream> Inputs, Outputs;
  /// What that assumes, as an invariant.
  const Expr *Applies = nullptr;
};

/// Makes streams of the unchecked accesses that every step of \p Loop makes, if they are to private
/// arrays or \p IsWanted. An element that a recent step has loaded or stored stays in a variable.
///
/// Requires: the count of \p Loop is an invariant of 31 bits, and nothing jumps out of its body.
///           \p Known holds inside it.
StreamedLoop findStreams(const WindowChecks &Checks, Stmt Loop, const Formulas &Known,
                         llvm::function_ref<bool(const Expr *Offset)> IsWanted);

} // namespace parloop::gpu

#endif
