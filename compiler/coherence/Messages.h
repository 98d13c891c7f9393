// The MPI calls that use only their buffers, so that exchanging a halo moves only the halo.
#ifndef PARLOOP_COMPILER_COHERENCE_MESSAGES_H
#define PARLOOP_COMPILER_COHERENCE_MESSAGES_H

#include "compiler/coherence/Hooks.h"

namespace parloop::coherence {

/// For a direct call of a declared function.
bool isMessage(const llvm::CallBase &Call);

/// Makes ready what such a call reads and writes, and reports the request that it posts.
void prepareMessage(llvm::CallBase &Call, HookBuilder &B);

} // namespace parloop::coherence

#endif
