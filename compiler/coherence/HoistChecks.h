#ifndef PARLOOP_COMPILER_COHERENCE_HOISTCHECKS_H
#define PARLOOP_COMPILER_COHERENCE_HOISTCHECKS_H

#include "compiler/coherence/Guards.h"

namespace llvm {
class DominatorTree;
class LoopInfo;
} // namespace llvm

namespace parloop::coherence {

/// Gives loops the form that hoistChecks requires.
void normalizeLoops(llvm::LoopInfo &Loops, llvm::DominatorTree &Dominators,
                    llvm::function_ref<bool(llvm::BasicBlock *)> IsChecked);

/// Keeps checks out of host loops. Without a launch nothing moves to the device, so what is safe
/// before such a loop stays safe throughout.
///
///   sum += a[i]           asks once for the whole range
///   if (c[i]) a[i] = 0    runs an unchecked copy if the range of `a` is not on the device
///   ++bins[x[i] >> 24]    likewise, for the range that the subscript can reach
///   sum += a[next[i]]     checks only `a`, each time
///
/// A loop of the last kind that is \p Repeated also gets a copy for when nothing is on the device.
/// If a loop is repeated, or its function \p IsCalledOften, it remembers the runtime's answers.
/// Removes from \p Unchecked the accesses that no longer need a check of their own.
void hoistChecks(llvm::LoopInfo &Loops, llvm::DominatorTree &Dominators, Pending &Unchecked,
                 const llvm::DenseSet<llvm::BasicBlock *> &Repeated, bool IsCalledOften,
                 llvm::function_ref<bool(llvm::Instruction &, Action)> MayLaunch, HookBuilder &B);

} // namespace parloop::coherence

#endif
