#ifndef PARLOOP_COMPILER_GPU_TUNE_BLOCKS_H
#define PARLOOP_COMPILER_GPU_TUNE_BLOCKS_H

#include "compiler/gpu/tune/Variant.h"

namespace parloop::gpu {

/// The iterations that a thread takes of one level: `Position - Phase + u * Stride`, for each u
/// below Width. With a Stride of 1, the position is a multiple of Width.
struct Side {
  Var *Position;
  unsigned Width = 1, Phase = 0, Stride = 1;
};

using Block = llvm::SmallVector<Side, 3>;

/// One iteration of each level.
Block singleIteration(Builder &B, const Nest &N);

/// \p Whole, for a block that lies inside the nest and meets \p Assumes. Any other goes one
/// iteration at a time, unless there is code for a \p Partial one. The positions of sides with a
/// Width of 1 must exist.
Stmts runBlock(const LoopIR &IR, const Nest &N, const Block &Shape, Stmts Whole,
               const Expr *Assumes, Stmts Partial = {});
/// Has the threads of \p V run all the blocks in that way.
void spreadBlocks(const LoopIR &IR, const Nest &N, const Block &Shape, Stmts Whole,
                  const Expr *Assumes, Variant &V, Stmts Partial = {});

/// Whether \p N checks a row or notes an exit, past which nothing may move.
bool hasEffects(const Nest &N);
/// Whether a thread may miss a window. It would then stop, and leave undone what it does for
/// others.
bool mayMiss(const Nest &N);

/// A counter that goes from First to End.
struct Sweep {
  Var *Counter;
  const Expr *First, *End, *Step;
};

/// The sweep in which a group takes \p Step iterations of \p L at a time. Appends its extent to \p
/// V.
Sweep byGroups(Builder &B, const Nest::Level &L, Var *Counter, unsigned Dimension, unsigned Step,
               Variant &V);
/// Runs \p Body for each combination, in one loop. It seldom goes round twice, and LLVM would hold
/// registers for all that it could move out of an inner one.
Stmts overAll(Builder &B, llvm::ArrayRef<Sweep> Sweeps, Stmts Body);

/// \p Assumes for the block in the middle, as an invariant. If that fails, so would most.
const Expr *holdsInMiddle(Builder &B, const Nest &N, const Block &Shape, const Expr *Assumes);

} // namespace parloop::gpu

#endif
