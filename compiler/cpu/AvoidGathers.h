// Keeps gather instructions out of x86 code, since the microcode of most Intel processors makes one
// several times slower than its loads.
#ifndef PARLOOP_COMPILER_CPU_AVOIDGATHERS_H
#define PARLOOP_COMPILER_CPU_AVOIDGATHERS_H

#include "llvm/IR/PassManager.h"

namespace parloop::cpu {

/// Lets the vectoriser use gathers only if \p F has one that ExpandGathers will make cheap: a load
/// under a branch, which it cannot join with its neighbours. Clears \p Analyses of \p F.
void rationGathers(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

/// Lanes that are a few elements apart, like a member of consecutive records, are picked from a
/// masked load of their whole span. Lanes with one address share one load. Others load one by one.
struct ExpandGathers : llvm::PassInfoMixin<ExpandGathers> {
  llvm::PreservedAnalyses run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
};

} // namespace parloop::cpu

#endif
