#ifndef PARLOOP_COMPILER_ANALYSIS_DEPENDENCE_H
#define PARLOOP_COMPILER_ANALYSIS_DEPENDENCE_H

#include "compiler/analysis/Accesses.h"

namespace parloop {

/// Finds a dependence between iterations that is plain from the source.
///
///   a[i] = a[i - 1]    refused
///   a[j] = b[i]        refused
///   a[i] = b[i - 1]    left to the launch, like everything else
///   a[i] = a[i + n]    likewise
///
/// \p Count is the number of iterations.
Outcome findPlainDependence(llvm::ArrayRef<AccessShape> Accesses, const Expr *Count);

/// Whether a launch may need an inspector to bound the accesses or to tell them apart.
bool needsInspector(const AccessesByMemory &All);

/// Whether iterations are independent whatever the launch is given.
bool isProvedIndependent(const LoopIR &IR, const AccessesByMemory &All);

} // namespace parloop

#endif
