// Rough costs of code. They only ever choose between things that are correct.
#ifndef PARLOOP_COMPILER_ANALYSIS_COST_H
#define PARLOOP_COMPILER_ANALYSIS_COST_H

#include "compiler/ir/Stmt.h"

namespace parloop {

struct Cost {
  unsigned GpuInstructions = 0;
  unsigned CpuTicks = 0; ///< See abi::TicksPerNanosecond.
  unsigned Accesses = 0; ///< To program data, once they are numbered.

  void operator+=(const Cost &More) {
    GpuInstructions += More.GpuInstructions;
    CpuTicks += More.CpuTicks;
    Accesses += More.Accesses;
  }
};

/// Of running \p S once, without the statements inside it.
Cost ownCostOf(const Stmt &S);
/// Of every statement in \p List, once each.
Cost costOf(llvm::ArrayRef<Stmt> List);

} // namespace parloop

#endif
