#ifndef PARLOOP_COMPILER_GPU_IMAGES_COMPRESS_H
#define PARLOOP_COMPILER_GPU_IMAGES_COMPRESS_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace parloop::gpu {

/// The inverse of abi::expand.
std::string compress(llvm::StringRef Image);

} // namespace parloop::gpu

#endif
