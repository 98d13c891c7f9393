#ifndef PARLOOP_COMPILER_GPU_OPENCL_KERNELPRINTER_H
#define PARLOOP_COMPILER_GPU_OPENCL_KERNELPRINTER_H

#include "compiler/gpu/opencl/Namer.h"
#include "compiler/gpu/opencl/Source.h"

namespace parloop::opencl {

/// Prints \p Body as the kernel that \p Printed names, and fills in its parameters.
std::string printKernel(const LoopIR &IR, const gpu::RuntimeBuffers &Buffers,
                        llvm::ArrayRef<Stmt> Body, Prelude &Helpers, Signature &Printed);

} // namespace parloop::opencl

#endif
