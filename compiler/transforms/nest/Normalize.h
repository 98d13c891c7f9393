// Finds the perfect nests in a loop, however it is spelled.
#ifndef PARLOOP_COMPILER_TRANSFORMS_NEST_NORMALIZE_H
#define PARLOOP_COMPILER_TRANSFORMS_NEST_NORMALIZE_H

#include "compiler/transforms/nest/Nest.h"

namespace parloop {

/// A loop's body as several nests, which run one after another.
struct Distribution {
  std::vector<Nest> Parts;
  /// An invariant guess at whether they would be faster than the whole.
  const Expr *Gains = nullptr;
  /// The arrays through which they pass values, each with its bytes for one iteration of the marked
  /// loop. They are like bases at address 0, but their accesses have no numbers.
  llvm::MapVector<Memory *, const Expr *> Scratch;
};

struct Normalized {
  Nest Whole;
  /// Only if it has levels that the whole lacks.
  std::optional<Distribution> Split;
};

/// How far the body may be taken apart.
enum class Splitting : uint8_t { Never, WithoutScratch, WithScratch };

/// \p Body is a form of the marked loop without Exit statements, and \p First and \p End are its
/// range.
///
/// Ensures: each nest has been through promoteElements. Only the last part assigns reductions.
Normalized normalize(const ParallelLoop &Loop, Stmts Body, const Expr *First, const Expr *End,
                     const WindowChecks &Checks, Splitting MaySplit);

// Its steps.

/// Makes levels of the inner loops of \p N that look independent. Sibling loops may share a level,
/// and a loop may come out from under one that keeps its order:
///
///   for j: c[j] *= beta                       for j:
///   for k: for j: c[j] += a[k] * b[k][j]        c[j] *= beta
///                                               for k: c[j] += a[k] * b[k][j]
///
/// Ensures: the body may have Exit statements, which a claim must rule out.
void sliceLoops(const LoopIR &IR, Nest &N);

/// Splits the body of \p N where that lets more loops be sliced, and slices each part.
std::optional<Distribution> distribute(const LoopIR &IR, const Nest &N, bool MayUseScratch);

/// That the levels of \p N are independent, and that its body takes no exit; nothing if the grid
/// levels say as much.
std::optional<Claim> claimLevels(const LoopIR &IR, const Nest &N);
/// That the iterations of the Fors \p Chain, each directly within the last, do not conflict in
/// \p Memories. The outer \p Given levels and Fors are taken to be independent, or to have equal
/// indices. Requires: each For has a Survey::longestOf.
Claim claimLoops(const LoopIR &IR, const Nest &N, llvm::ArrayRef<const Stmt *> Chain,
                 llvm::ArrayRef<const Memory *> Memories, unsigned Given);

/// Loads the pointer to a row before a For, in place of in each iteration.
void hoistPointers(const LoopIR &IR, Nest &N);

/// Propagates values and removes dead code.
void tidy(const LoopIR &IR, Nest &N);

} // namespace parloop

#endif
