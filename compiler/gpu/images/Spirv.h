#ifndef PARLOOP_COMPILER_GPU_IMAGES_SPIRV_H
#define PARLOOP_COMPILER_GPU_IMAGES_SPIRV_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"

#include <string>

namespace parloop {

/// Compiles OpenCL C 1.2 to a SPIR-V module for OpenCL, or to its assembly. The driver optimises
/// it.
llvm::Expected<std::string> compileToSpirv(llvm::StringRef OpenCL, llvm::CodeGenFileType Kind);

} // namespace parloop

#endif
