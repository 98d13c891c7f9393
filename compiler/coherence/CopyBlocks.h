#ifndef PARLOOP_COMPILER_COHERENCE_COPYBLOCKS_H
#define PARLOOP_COMPILER_COHERENCE_COPYBLOCKS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/BasicBlock.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace parloop::coherence {

using Blocks = llvm::SetVector<llvm::BasicBlock *>;

/// A second copy of some blocks of a function. The copies lead to each other, and otherwise where
/// the originals do.
class BlockCopies {
public:
  BlockCopies(const Blocks &Originals, const llvm::Twine &Suffix);

  llvm::BasicBlock *operator[](llvm::BasicBlock *Original) const {
    return llvm::cast<llvm::BasicBlock>(Copies.lookup(Original));
  }
  /// Makes \p From, which is not copied, lead to the copy of \p To.
  void redirect(llvm::BasicBlock *From, llvm::BasicBlock *To);
  /// Once all edges are in place, gives each use whichever of a value and its copy was computed
  /// last.
  void repairValues();

private:
  const Blocks &Originals;
  llvm::ValueToValueMapTy Copies;
};

} // namespace parloop::coherence

#endif
