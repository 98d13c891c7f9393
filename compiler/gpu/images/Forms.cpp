#include "compiler/gpu/images/Forms.h"

#include "compiler/gpu/images/Spirv.h"

using namespace llvm;

namespace parloop::gpu {

Expected<std::string> translate(StringRef OpenCL, const Form &Wanted, MathLibrary Math,
                                CodeGenFileType Kind) {
  switch (Wanted.Format) {
  case abi::ImageFormat::OpenCL:
    return OpenCL.str();
  case abi::ImageFormat::Ptx:
    return compileToPtx(OpenCL, Math);
  case abi::ImageFormat::Spirv:
    return compileToSpirv(OpenCL, Kind);
  }
  llvm_unreachable("not a format");
}

} // namespace parloop::gpu
