#ifndef PARLOOP_COMPILER_GPU_OPTIONS_H
#define PARLOOP_COMPILER_GPU_OPTIONS_H

#include "compiler/gpu/images/Forms.h"

#include "llvm/ADT/SmallVector.h"

namespace parloop::gpu {

struct Options {
  /// In the order of Forms.
  llvm::SmallVector<const Form *> Embedded;
  const Form *Printed = nullptr;
  MathLibrary Math = MathLibrary::Best;
  /// Kernels are right on any other too.
  Architecture TunedFor = Nvidia;
};

} // namespace parloop::gpu

#endif
