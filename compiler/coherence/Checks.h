#ifndef PARLOOP_COMPILER_COHERENCE_CHECKS_H
#define PARLOOP_COMPILER_COHERENCE_CHECKS_H

#include "compiler/coherence/Hooks.h"

namespace parloop::coherence {

/// Whether \p I is a launch, or a call of code that this file cannot see into.
bool mayLaunchDirectly(const llvm::Instruction &I, Action Does);

/// What the functions of one file may do, and their checked forms.
struct CloneSet {
  /// Whether \p I may end with more on the device than it found.
  bool mayLaunch(const llvm::Instruction &I, Action Does) const;
  /// Whether plain code must allow for that all the same, though it is most unlikely.
  bool mayLaunchAfterAll(const llvm::CallBase &Call, Action Does) const;

  /// What checked code calls in place of each function. It asks the runtime about any other.
  llvm::DenseMap<llvm::Function *, llvm::Function *> CheckedFormOf;
  llvm::DenseSet<llvm::Function *> MayLaunch;
  /// Those of them that reach a launch in this file.
  llvm::DenseSet<llvm::Function *> Launching;
  /// Those that reach a function that another file may have built with other loops marked.
  llvm::DenseSet<llvm::Function *> Replaceable;
  /// The functions and clones that seem to recurse. A small frame matters more to them than speed.
  llvm::DenseSet<llvm::Function *> Recursive;
};

/// The blocks that need checks, in a function that also has plain ones.
struct CheckedPart {
  llvm::DenseSet<llvm::BasicBlock *> Blocks;
  llvm::BasicBlock *Entry = nullptr; ///< Null if every call starts in the plain code.
};

/// Makes \p F safe to run while data is on a device: all of it, or only \p Part.
///
/// Ensures: it never sees or leaves stale bytes; nothing of its frame is on the device when it
///          returns; and nothing at all is when it unwinds or enters unchecked code. A part also
///          looks at the code that it returns to.
void addChecks(llvm::Function &F, const CheckedPart *Part, const CloneSet &Clones,
               EffectAnalysis &Analysis, HookBuilder &B);

/// Moves the fixed allocas to the top, where splitting the block leaves them fixed. Returns the
/// instruction after them.
llvm::Instruction *gatherAllocas(llvm::Function &F);

/// What to call in place of a launch, to leave its data on the device.
llvm::Value *checkedLaunch(llvm::CallBase &Launch);

/// Removes the promises about memory that the runtime's copies would break.
llvm::AttributeList withoutMemoryClaims(llvm::LLVMContext &Context, llvm::AttributeList Attributes,
                                        unsigned Parameters);

} // namespace parloop::coherence

#endif
