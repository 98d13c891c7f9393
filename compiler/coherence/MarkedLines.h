#ifndef PARLOOP_COMPILER_COHERENCE_MARKEDLINES_H
#define PARLOOP_COMPILER_COHERENCE_MARKEDLINES_H

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace parloop::coherence {

/// The lines of a file's marked loops, so that the profile can tell their sequential runs from
/// other host code. It may miss a loop that has been unrolled altogether.
class MarkedLines {
public:
  explicit MarkedLines(const llvm::Module &M);

  /// The start of the marked loop that \p Place lies in or was inlined into; null if there is none.
  const llvm::DILocation *loopAround(const llvm::DILocation *Place) const;

private:
  struct Loop {
    const llvm::DILocation *Start, *End;
  };

  llvm::SmallVector<Loop> Loops;
};

} // namespace parloop::coherence

#endif
