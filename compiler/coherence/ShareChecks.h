// Work that the checks of neighbouring accesses need do only once.
#ifndef PARLOOP_COMPILER_COHERENCE_SHARECHECKS_H
#define PARLOOP_COMPILER_COHERENCE_SHARECHECKS_H

#include "compiler/coherence/Guards.h"

namespace llvm {
class LoopInfo;
} // namespace llvm

namespace parloop::coherence {

/// Loads the address of the filter once between two calls, or before a loop that has none.
void shareFilter(Pending &Unchecked, const llvm::LoopInfo &Loops, HookBuilder &B);

/// Lets one check stand for the nearby accesses that follow it, such as the fields of a structure.
void joinNeighbours(Pending &Unchecked, HookBuilder &B);

} // namespace parloop::coherence

#endif
