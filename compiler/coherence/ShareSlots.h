#ifndef PARLOOP_COMPILER_COHERENCE_SHARESLOTS_H
#define PARLOOP_COMPILER_COHERENCE_SHARESLOTS_H

namespace llvm {
class Function;
} // namespace llvm

namespace parloop::coherence {

/// Without optimisation, each value that outlives a call or a block gets a stack slot of its own,
/// so a second copy of the code would enlarge the frame. This moves them to allocas, which copies
/// share.
///
/// Ensures: the result of a call is only stored to an alloca, at once.
void shareSlots(llvm::Function &F);

} // namespace parloop::coherence

#endif
