#include "compiler/gpu/images/Forms.h"

#include "compiler/gpu/images/Spirv.h"

using namespace llvm;

namespace parloop::gpu {

Expected<std::string> translate(const KernelText &Kernels, const Form &Wanted, MathLibrary Math,
                                CodeGenFileType Kind) {
  switch (Wanted.Format) {
  case abi::ImageFormat::OpenCL:
    return Kernels.OpenCL;
  case abi::ImageFormat::Ptx:
    return compileToPtx(Kernels.OpenCL, Math, Kernels.Rare);
  case abi::ImageFormat::Spirv:
    return compileToSpirv(Kernels.OpenCL, Kind);
  }
  llvm_unreachable("not a format");
}

} // namespace parloop::gpu
