#include "compiler/gpu/opencl/Source.h"

#include "compiler/gpu/opencl/KernelPrinter.h"

using namespace llvm;

namespace parloop::opencl {

Signature Source::addKernel(const Procedure &Kernel, const Twine &Suffix, bool Restrict) {
  assert(Kernel.Reached == Stage::Kernel);
  Signature Printed = {Namer().unique(IR.Name) + Suffix.str(), {}, Restrict};
  Kernels += "\n" + printKernel(IR, Buffers, Kernel.Body, Helpers, Printed);
  return Printed;
}

} // namespace parloop::opencl
