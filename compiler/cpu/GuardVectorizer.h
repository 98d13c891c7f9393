#ifndef PARLOOP_COMPILER_CPU_GUARDVECTORIZER_H
#define PARLOOP_COMPILER_CPU_GUARDVECTORIZER_H

#include "llvm/IR/PassManager.h"

namespace parloop::cpu {

/// Keeps LLVM's loop vectoriser, which must come next, away from two things that it gets wrong.
///
/// It takes an address for consecutive if a test at run time shows that its index does not wrap.
/// Clang 22.1.8 leaves out the test of a narrow index, such as the 7 bits of `(x + 127) % 128`,
/// beside that of a wider one. So all such tests must be on 32 bits; other addresses are hidden.
///
/// It also moves strided accesses past each other to join them. In a loop that is marked parallel
/// it has not looked for the dependences within an iteration, so there the mark is removed.
struct GuardVectorizer : llvm::PassInfoMixin<GuardVectorizer> {
  /// For the user's own code, where it looks only at the functions that have marked loops, and only
  /// for indices of less than 32 bits.
  bool IsForOriginals = false;

  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
};

} // namespace parloop::cpu

#endif
