#ifndef PARLOOP_COMPILER_GPU_OPENCL_SOURCE_H
#define PARLOOP_COMPILER_GPU_OPENCL_SOURCE_H

#include "compiler/gpu/RuntimeBuffers.h"
#include "compiler/gpu/opencl/Prelude.h"

namespace parloop::opencl {

/// A parameter of a printed kernel. Just one of the pointers is set.
struct Parameter {
  Var *Argument = nullptr;
  Memory *Mem = nullptr;
  /// It is where the program data Mem starts in its buffer, and not that buffer.
  bool IsOffset = false;
};

struct Signature {
  std::string Name;
  std::vector<Parameter> Parameters = {};
  bool Restrict = false; ///< No buffer is written where another is used.
};

/// OpenCL C 1.2 for people to read, with the user's names where the language allows them.
class Source {
public:
  Source(const LoopIR &IR, const gpu::RuntimeBuffers &Buffers) : IR(IR), Buffers(Buffers) {}

  /// Its name is that of the loop, followed by \p Suffix.
  Signature addKernel(const Procedure &Kernel, const llvm::Twine &Suffix, bool Restrict);
  /// The kernels, after the helpers that they use. It completes needs().
  std::string finish() { return Helpers.text() + Kernels; }
  const Needs &needs() const { return Helpers.Requires; }

private:
  const LoopIR &IR;
  const gpu::RuntimeBuffers &Buffers;
  Prelude Helpers;
  std::string Kernels;
};

} // namespace parloop::opencl

#endif
