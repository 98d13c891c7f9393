#ifndef PARLOOP_COMPILER_GPU_IMAGES_PTX_BACKEND_H
#define PARLOOP_COMPILER_GPU_IMAGES_PTX_BACKEND_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace parloop::ptx {

// Old enough for any driver in use, which compiles the PTX for the GPU that it finds.
inline constexpr const char *TargetTriple = "nvptx64-nvidia-cuda";
inline constexpr const char *TargetProcessor = "sm_70";
inline constexpr const char *TargetFeatures = "+ptx70";

/// Optimises \p Kernels, but for those called \p Rare, and prints them as PTX. Fails if they call a
/// function that has no body.
llvm::Expected<std::string> emitPtx(llvm::Module &Kernels, llvm::ArrayRef<std::string> Rare);

} // namespace parloop::ptx

#endif
