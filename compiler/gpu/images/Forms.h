// The forms in which kernels can be embedded, and the hardware that they are tuned for.
#ifndef PARLOOP_COMPILER_GPU_IMAGES_FORMS_H
#define PARLOOP_COMPILER_GPU_IMAGES_FORMS_H

#include "compiler/gpu/images/Ptx.h"
#include "parloop/abi/Strategy.h"

#include "llvm/Support/CodeGen.h"

namespace parloop::gpu {

struct Form {
  /// As `--targets` and `--print-kernel` spell it.
  llvm::StringLiteral Name;
  abi::ImageFormat Format;
  bool IsEmbeddedByDefault;
  /// What is embedded can be printed as it is.
  bool IsText;
  llvm::StringLiteral CommentMarker;
};

/// The first is what `--print-kernel` prints. Every driver for SPIR-V also takes OpenCL C.
inline constexpr Form Forms[] = {
    {"opencl", abi::ImageFormat::OpenCL, true, true, "//"},
    {"ptx", abi::ImageFormat::Ptx, true, true, "//"},
    {"spirv", abi::ImageFormat::Spirv, false, false, ";"},
};

struct Architecture {
  /// How many threads run in lockstep: a warp, or a wavefront.
  unsigned SubgroupWidth;
};

inline constexpr Architecture Nvidia = {32};

struct KernelText {
  std::string OpenCL;
  /// The kernels that are not worth optimising twice, here and in the driver.
  std::vector<std::string> Rare;
};

/// Makes the image \p Wanted of \p Kernels, as bytes or as assembly text.
llvm::Expected<std::string> translate(const KernelText &Kernels, const Form &Wanted,
                                      MathLibrary Math, llvm::CodeGenFileType Kind);

} // namespace parloop::gpu

#endif
