#ifndef PARLOOP_COMPILER_COHERENCE_RARELAUNCHES_H
#define PARLOOP_COMPILER_COHERENCE_RARELAUNCHES_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace parloop::coherence {

/// Makes a loop that launches only now and then into two, so that checks can leave the inner one.
///
///   for (; i < n; ++i) { work(i); if (due(i)) launch(); }
///
/// becomes
///
///   outer: for (; i < n; ++i) { work(i); if (due(i)) { launch(); ++i; goto outer; } }
void separateRareLaunches(llvm::Function &F,
                          llvm::function_ref<bool(llvm::Instruction &)> Launches);

} // namespace parloop::coherence

#endif
