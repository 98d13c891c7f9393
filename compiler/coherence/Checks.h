#ifndef PARLOOP_COMPILER_COHERENCE_CHECKS_H
#define PARLOOP_COMPILER_COHERENCE_CHECKS_H

#include "compiler/coherence/Hooks.h"

#include "llvm/ADT/MapVector.h"

namespace parloop::coherence {

/// The checked functions of one file.
struct CloneSet {
  llvm::MapVector<llvm::Function *, llvm::Function *> CloneOf;
  /// The originals whose clones may return with more on the device than they found.
  llvm::DenseSet<llvm::Function *> MayLaunch;
  /// Those of them that reach a launch in this file.
  llvm::DenseSet<llvm::Function *> Launching;
};

/// Makes \p Clone safe to run while data is on a device.
///
/// Requires: it has no checks yet, and all its local callees have clones.
/// Ensures:  it never sees or leaves stale bytes; nothing of its frame is on the device when it
///           returns; and nothing at all is when it unwinds or enters unchecked code.
///
/// With \p StartsResident, its body is entered only while something is on the device.
void addChecks(llvm::Function &Clone, bool StartsResident, const CloneSet &Clones,
               EffectAnalysis &Analysis, HookBuilder &B);

/// Removes the promises about memory that the runtime's copies would break.
llvm::AttributeList withoutMemoryClaims(llvm::LLVMContext &Context, llvm::AttributeList Attributes,
                                        unsigned Parameters);

} // namespace parloop::coherence

#endif
