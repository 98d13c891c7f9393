#ifndef PARLOOP_COMPILER_GPU_IMAGES_FRONTEND_H
#define PARLOOP_COMPILER_GPU_IMAGES_FRONTEND_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace parloop {

/// Turns OpenCL C 1.2 into unoptimised IR. \p Flags are for `clang -cc1` and name the target. An
/// error holds Clang's diagnostics. No plugin runs, and the enclosing compilation sees nothing.
llvm::Expected<std::unique_ptr<llvm::Module>> compileOpenCL(llvm::StringRef Source,
                                                            llvm::ArrayRef<const char *> Flags,
                                                            llvm::LLVMContext &Context);

} // namespace parloop

#endif
