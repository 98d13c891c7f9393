#ifndef PARLOOP_COMPILER_COHERENCE_HOISTCHECKS_H
#define PARLOOP_COMPILER_COHERENCE_HOISTCHECKS_H

#include "compiler/coherence/Guards.h"

namespace parloop::coherence {

/// Gives loops the form that hoistChecks requires.
void normalizeLoops(llvm::Function &F);

/// Keeps checks out of host loops. Without a launch nothing moves to the device, so what is safe
/// before such a loop stays safe throughout.
///
///   sum += a[i]           asks once for the whole range
///   if (c[i]) a[i] = 0    runs an unchecked copy if the range of `a` is not on the device
///   sum += a[next[i]]     runs an unchecked copy if nothing is; else checks only `a`, each time
///
/// Removes from \p Unchecked the accesses that no longer need a check of their own.
void hoistChecks(llvm::Function &F, Pending &Unchecked,
                 llvm::function_ref<bool(llvm::Instruction &, Action)> MayLaunch, HookBuilder &B);

} // namespace parloop::coherence

#endif
