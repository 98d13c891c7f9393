#include "compiler/codegen/Spirv.h"

#include "compiler/codegen/Frontend.h"
#include "compiler/codegen/Machine.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace parloop {

/// The oldest version that has all we need, so that every driver takes it.
static constexpr const char *TargetTriple = "spirv64v1.2-unknown-unknown";

static std::unique_ptr<TargetMachine> createMachine() {
  LLVMInitializeSPIRVTargetInfo();
  LLVMInitializeSPIRVTarget();
  LLVMInitializeSPIRVTargetMC();
  LLVMInitializeSPIRVAsmPrinter();
  Triple Spirv(TargetTriple);
  std::string Unused;
  return std::unique_ptr<TargetMachine>(TargetRegistry::lookupTarget(Spirv, Unused)
                                            ->createTargetMachine(Spirv, "", "", {}, std::nullopt,
                                                                  std::nullopt,
                                                                  CodeGenOptLevel::None));
}

// Nothing is optimised: that would make types and intrinsics that SPIR-V cannot express.
Expected<std::string> compileToSpirv(StringRef OpenCL, CodeGenFileType Kind) {
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> Kernels = compileOpenCL(
      OpenCL, {"-triple", TargetTriple, "-ffp-contract=off", "-O0", "-disable-O0-optnone"},
      Context);
  if (!Kernels)
    return Kernels.takeError();
  for (Function &F : **Kernels) {
    F.removeFnAttr(Attribute::NoInline);
    if (!F.isDeclaration() && F.getCallingConv() != CallingConv::SPIR_KERNEL)
      F.setLinkage(GlobalValue::InternalLinkage);
  }
  return emitFile(**Kernels, *createMachine(), Kind);
}

} // namespace parloop
