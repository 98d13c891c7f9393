#ifndef PARLOOP_COMPILER_GPU_IMAGES_PTX_BITCODELIBRARY_H
#define PARLOOP_COMPILER_GPU_IMAGES_PTX_BITCODELIBRARY_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace parloop::ptx {

/// Opens a library of device functions, and reads no body until it is needed.
llvm::Expected<std::unique_ptr<llvm::Module>> openLibrary(llvm::StringRef Path,
                                                          llvm::LLVMContext &Context);

/// Copies into \p Kernels the definitions that it lacks and \p Library has, with all that they use.
/// Unlike LLVM's linker this leaves the library fit for the next module.
///
/// Tables move from constant to global memory. Threads that read different addresses of constant
/// memory take turns, which makes `log` and `pow` up to thirty times slower.
llvm::Error importFunctions(llvm::Module &Kernels, llvm::Module &Library);

/// The path of NVIDIA's maths library, or nothing if no CUDA toolkit is in the usual places.
std::optional<std::string> findLibdevice();

} // namespace parloop::ptx

#endif
