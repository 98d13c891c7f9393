// What a followed file tells the runtime and other files.
#ifndef PARLOOP_COMPILER_COHERENCE_PUBLISH_H
#define PARLOOP_COMPILER_COHERENCE_PUBLISH_H

#include "compiler/coherence/Hooks.h"

namespace parloop::coherence {

/// Puts an abi::Prefix before \p F. Unlike a table, it lets the linker drop unused functions.
/// \p CheckedForm may be null, or \p F itself.
void addPrefix(llvm::Function &F, llvm::Function *CheckedForm, unsigned Traits);

/// Has the runtime fill in the abi::Binding while the file is loaded. If it \p NeedsRuntime,
/// one of another version stops the program.
void bindToRuntime(llvm::Module &M, bool NeedsRuntime, HookBuilder &B);

} // namespace parloop::coherence

#endif
