#ifndef PARLOOP_COMPILER_HOST_COHERENCE_GUARDS_H
#define PARLOOP_COMPILER_HOST_COHERENCE_GUARDS_H

#include "compiler/host/coherence/Hooks.h"

#include "llvm/ADT/MapVector.h"

namespace parloop::coherence {

/// The instructions of a function that still need their checks, in order within each block.
using Pending = llvm::MapVector<llvm::Instruction *, Effects>;

inline constexpr unsigned SweepWords = sizeof(abi::Sweep) / sizeof(uint64_t);

/// What to put before one loop that cannot launch. Its values are already computed there.
struct Guard {
  /// Covers some of the sweeps, provided that it is Sound.
  struct Hull {
    llvm::Value *Begin, *End, *Sound;
    Intent Why;
  };

  llvm::BasicBlock *Preheader = nullptr;
  llvm::DebugLoc Place;
  /// It lies within the loop of the last guard that is not nested.
  bool IsNested = false;
  llvm::SmallVector<llvm::Value *, 0> Sweeps; ///< SweepWords for each.
  /// If there are any, they cover all the sweeps. A nested loop is entered too often to call the
  /// runtime each time, so it tests these against the ranges that were clear last time.
  llvm::SmallVector<Hull, 0> Hulls;
  /// The sweeps describe all that the loop does.
  bool IsComplete = false;
  /// The loop's blocks, the header first, if it needs an unchecked copy.
  std::vector<llvm::BasicBlock *> Copied;
};

/// Requires that a loop's guard is followed by those of the loops in it.
void emitGuards(llvm::Function &F, llvm::ArrayRef<Guard> Guards, Pending &Unchecked,
                HookBuilder &B);

} // namespace parloop::coherence

#endif
