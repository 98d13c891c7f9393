#ifndef PARLOOP_COMPILER_GPU_TUNE_OPERANDS_H
#define PARLOOP_COMPILER_GPU_TUNE_OPERANDS_H

#include "compiler/gpu/tune/Contraction.h"

namespace parloop::gpu {

/// Whether \p E reads the index of one of \p Levels.
bool movesWith(const Expr *E, llvm::ArrayRef<Nest::Level> Levels);

/// Fills in the operands and the step of \p C, whose levels are sorted. An operand is a largest
/// part of the step that moves along one axis alone.
///
/// \p Next has the new value of each carried variable, and \p SureLoads the canonical form of each
/// load that every step of the original loop makes. Returns false if the step does not suit tiles.
bool extractOperands(Builder &B, const WindowChecks &Checks, llvm::ArrayRef<const Expr *> Next,
                     const llvm::DenseSet<const Expr *> &SureLoads, Contraction &C);

} // namespace parloop::gpu

#endif
