#ifndef PARLOOP_COMPILER_ANALYSIS_ACCURACY_H
#define PARLOOP_COMPILER_ANALYSIS_ACCURACY_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// How far the liberties in floating point may move each result. It may err towards Unstable.
struct Accuracies {
  /// Of the writes that are not exact, by Expr::AccessInfo::Number.
  llvm::DenseMap<unsigned, abi::Accuracy> Writes;
  llvm::DenseMap<const Var *, abi::Accuracy> Cells;
  /// The two above take different memories to be apart. This holds for every result regardless.
  abi::Accuracy Worst = abi::Accuracy::Exact;
};

/// Requires: accesses are numbered.
Accuracies findAccuracies(const LoopIR &IR);

} // namespace parloop

#endif
