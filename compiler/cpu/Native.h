// The native CPU back end: from a scheduled loop to assembly text for the user's object file.
#ifndef PARLOOP_COMPILER_CPU_NATIVE_H
#define PARLOOP_COMPILER_CPU_NATIVE_H

#include "compiler/analysis/Accesses.h"

namespace parloop {

struct NativeLoop {
  /// Its Arguments are still to be made, from Values.
  abi::NativePlan Plan;
  std::vector<const Expr *> Values;
  /// Defines Symbol, an abi::NativeCode. Both are empty if Plan.Failure is not.
  std::string Assembly, Symbol;
};

/// \p Results are the cells in the status buffer. Without \p WithCode it only estimates the costs.
///
/// Requires: accesses and exits are numbered, and \p T and \p Accesses were made since.
NativeLoop compileForCpu(Kernel &K, const Trace &T, const AccessesByMemory &Accesses,
                         llvm::ArrayRef<const Var *> Results, bool WithCode);

} // namespace parloop

#endif
