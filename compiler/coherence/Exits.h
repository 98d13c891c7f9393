// Lets the runtime drop the results that nothing can read once the program ends.
#ifndef PARLOOP_COMPILER_COHERENCE_EXITS_H
#define PARLOOP_COMPILER_COHERENCE_EXITS_H

#include "compiler/coherence/Hooks.h"

namespace parloop::coherence {

/// Calls parloop_host_exit if \p I, before which \p B stands, calls `exit` or returns from `main`.
void announceExit(llvm::Instruction &I, HookBuilder &B);

/// Registers through parloop_host_destructor the destructors that only free what their objects
/// point to. The module must be sure to be linked with the runtime.
void divertPlainDestructors(llvm::Module &M);

} // namespace parloop::coherence

#endif
