#ifndef PARLOOP_COMPILER_COHERENCE_GUARDS_H
#define PARLOOP_COMPILER_COHERENCE_GUARDS_H

#include "compiler/coherence/Hooks.h"

#include "llvm/ADT/MapVector.h"

namespace parloop::coherence {

/// The instructions of a function that still need their checks, in order within each block.
using Pending = llvm::MapVector<llvm::Instruction *, Effects>;

inline constexpr unsigned WordsPerAccess = sizeof(abi::LoopAccess) / sizeof(uint64_t);

/// The checks that are hoisted out of one loop that cannot launch. Their values are already
/// computed in its preheader.
struct Guard {
  /// A range that covers some of the accesses, provided that Sound is true.
  struct Hull {
    llvm::Value *Begin, *End, *Sound;
    Intent Why;
  };

  llvm::BasicBlock *Preheader = nullptr;
  llvm::DebugLoc Place;
  /// The fields of an abi::LoopAccess for each access.
  llvm::SmallVector<llvm::Value *, 0> Words;
  /// If there are any, they cover all the accesses. A loop may be entered too often to call the
  /// runtime each time, so it tests these against the safe ranges that it was given last time.
  llvm::SmallVector<Hull, 0> Hulls;
  bool UsesRandom = false;
  /// The accesses describe all that the loop does.
  bool IsComplete = false;
  /// The loop's blocks, the header first, if it needs an unchecked copy.
  std::vector<llvm::BasicBlock *> Copied;
};

/// Requires that a loop's guard is followed by those of the loops in it.
void emitGuards(llvm::ArrayRef<Guard> Guards, HookBuilder &B);

} // namespace parloop::coherence

#endif
