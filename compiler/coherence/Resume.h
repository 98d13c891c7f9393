#ifndef PARLOOP_COMPILER_COHERENCE_RESUME_H
#define PARLOOP_COMPILER_COHERENCE_RESUME_H

#include "compiler/coherence/Checks.h"

namespace parloop::coherence {

/// Whether the back end is sure to compile \p Call as a jump, or would be after addCheckedPart.
bool becomesJump(const llvm::CallBase &Call);

/// Whether addCheckedPart can handle \p F, which can be cloned.
bool canResume(const llvm::Function &F);

/// Lets \p F run its plain code until a call returns with data on a device, and resume from there
/// in a copy of that code, which is to be given checks.
///
///   step(); x = a[0];    step(); if (resident) goto checked; x = a[0];
///                        checked: x = a[0];
///
/// The copy goes back to the plain code before an outermost loop if nothing is left on a device,
/// and after a barrier where an exception lands. If it \p TestsOnEntry, \p F may be called with
/// data on a device.
CheckedPart addCheckedPart(llvm::Function &F, bool TestsOnEntry, const CloneSet &Clones,
                           EffectAnalysis &Analysis, HookBuilder &B);

} // namespace parloop::coherence

#endif
