#ifndef PARLOOP_COMPILER_CODEGEN_PLANBUILDER_H
#define PARLOOP_COMPILER_CODEGEN_PLANBUILDER_H

#include "compiler/analysis/Trace.h"
#include "compiler/codegen/OpenCL.h"
#include "compiler/cpu/Native.h"

namespace parloop {

/// How the user wrote something, and on which line.
struct Quotation {
  std::string Text;
  unsigned Line = 0;
};

using Quoter = llvm::function_ref<Quotation(Site)>;

/// Fills all of a plan but its place, its options and its PTX.
///
/// Requires: \p T was made after the accesses were numbered.
abi::Plan buildPlan(Kernel &K, const Trace &T, const DeviceCode &Code, const OpenCLProgram &Program,
                    const NativeLoop &Native, Quoter Quote);

/// The bytes to embed, header included.
std::string encodePlan(abi::Plan &Plan);

} // namespace parloop

#endif
