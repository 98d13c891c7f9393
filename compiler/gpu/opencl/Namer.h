#ifndef PARLOOP_COMPILER_GPU_OPENCL_NAMER_H
#define PARLOOP_COMPILER_GPU_OPENCL_NAMER_H

#include "llvm/ADT/StringMap.h"

#include <string>

namespace parloop::opencl {

/// Makes identifiers as close to the user's names as any OpenCL compiler allows.
class Namer {
public:
  /// \p Wanted may be any text.
  std::string unique(llvm::StringRef Wanted);

private:
  /// Each name that is taken, with the last number that was tried after it.
  llvm::StringMap<unsigned> Taken;
};

} // namespace parloop::opencl

#endif
