// Recognises a scratch array that one loop fills in order before anything reads it.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_FILLS_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_FILLS_H

#include "compiler/analysis/Accesses.h"

namespace parloop {

/// All but Outer and LastCount are guesses, which the code must test as it runs.
struct Fill {
  /// The store, which goes from the invariant offset Start in steps of Stride bytes.
  const Expr *Place = nullptr, *Start = nullptr;
  int64_t Stride = 0;
  /// The label of the loop whose iterations each fill it and use it.
  unsigned Scope = 0;
  /// If its values are needed afterwards: the label and the count of each loop from the marked one
  /// to Scope, and the number of elements that the very last fill stores.
  llvm::SmallVector<std::pair<unsigned, const Expr *>> Outer;
  const Expr *LastCount = nullptr;
};

std::optional<Fill> findFill(const LoopIR &IR, const Trace &T, llvm::ArrayRef<AccessShape> Accesses,
                             bool KeepsValues);

} // namespace parloop

#endif
