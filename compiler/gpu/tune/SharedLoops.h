// Finds the inner loops of a nest that the threads of a team can share.
#ifndef PARLOOP_COMPILER_GPU_TUNE_SHAREDLOOPS_H
#define PARLOOP_COMPILER_GPU_TUNE_SHAREDLOOPS_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// The variables that a shared loop accumulates. Lower and Higher keep the first of equal values.
using Accumulators = llvm::SmallMapVector<Var *, Combiner, 4>;

struct SharedLoop {
  Accumulators Sums;
  /// For each key of a search among Sums, the variables that are set with it.
  llvm::MapVector<Var *, llvm::SmallVector<Var *, 2>> Companions;
  Formulas Known;
};

struct SharedLoops {
  llvm::MapVector<const Stmt *, SharedLoop> Loops;
  /// What the launch must find for their iterations to be independent.
  std::vector<Claim> Claims;
};

struct MergedLoop {
  /// The nest as it was, and its body in the loop that now moves fastest.
  Stmt Original, Innermost;
};

/// Makes one For of each perfect nest of them that stores nothing, such as a sum over a plane, so
/// that a team can share all of it. A plain sum goes through memory in order. Returns them by the
/// new label.
llvm::DenseMap<unsigned, MergedLoop> mergeLoops(const LoopIR &IR, Nest &N, bool KeepsFloatOrder);

/// The outermost Fors whose iterations have the elements that they write to themselves, and carry
/// nothing but reductions. With \p KeepsFloatOrder no sum of floats is one. Each is at the top of
/// the body, or within Fors of invariant length.
SharedLoops findSharedLoops(const LoopIR &IR, const Nest &N, bool KeepsFloatOrder);

} // namespace parloop::gpu

#endif
