#ifndef PARLOOP_COMPILER_CODEGEN_OPENCL_KERNELPRINTER_H
#define PARLOOP_COMPILER_CODEGEN_OPENCL_KERNELPRINTER_H

#include "compiler/codegen/opencl/Namer.h"
#include "compiler/codegen/opencl/Prelude.h"

namespace parloop::opencl {

/// Prints \p Body as the kernel that \p Printed names, and fills in its parameters.
std::string printKernel(Kernel &K, llvm::ArrayRef<Stmt> Body, Prelude &Helpers, Signature &Printed);

} // namespace parloop::opencl

#endif
