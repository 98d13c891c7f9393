#ifndef PARLOOP_COMPILER_GPU_IMAGES_PTX_H
#define PARLOOP_COMPILER_GPU_IMAGES_PTX_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace parloop {

enum class MathLibrary : unsigned char {
  Best,   ///< libdevice where a CUDA toolkit is installed, otherwise libclc.
  Libclc, ///< Whatever is installed.
};

/// Compiles OpenCL C 1.2 to self-contained PTX, with Clang in this process. Keeps denormals, rounds
/// division and square root correctly, and fuses only what the source spells as `fma`.
///
/// The kernels called \p Rare are left to the driver to optimise.
llvm::Expected<std::string> compileToPtx(llvm::StringRef OpenCL, MathLibrary Math,
                                         llvm::ArrayRef<std::string> Rare = {});

} // namespace parloop

#endif
