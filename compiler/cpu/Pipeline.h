// The CPU's back end: from a parallel loop to routines, their assembly text and their strategies.
#ifndef PARLOOP_COMPILER_CPU_PIPELINE_H
#define PARLOOP_COMPILER_CPU_PIPELINE_H

#include "compiler/ir/PassRunner.h"
#include "compiler/llvm/Jobs.h"
#include "compiler/plan/PlanBuilder.h"

namespace parloop::cpu {

struct NativeLoop {
  /// Defines Symbol, an abi::NativeCode. Both are empty if there is no code, and the plan says why.
  std::string Assembly, Symbol;
  /// The slot for the address of Symbol, which follows all others.
  uint32_t Slot = 0;
  /// Makes Assembly, which is empty until that has been taken from here.
  Job Emitting = {};
};

/// Adds the costs of \p Loop to \p Plans, and \p WithCode its strategies too.
Outcome compile(const ParallelLoop &Loop, bool WithCode, PassRunner &Runner, PlanBuilder &Plans,
                NativeLoop &Result);

std::vector<llvm::StringRef> passNames();

} // namespace parloop::cpu

#endif
