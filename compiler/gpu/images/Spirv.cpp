#include "compiler/gpu/images/Spirv.h"

#include "compiler/gpu/images/Frontend.h"
#include "compiler/llvm/Machine.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TargetSelect.h"

#include <sys/wait.h>
#include <unistd.h>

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

[[noreturn]] static void endChild(int Pipe, StringRef Text, int Status) {
  raw_fd_ostream(Pipe, /*shouldClose=*/true) << Text;
  _exit(Status);
}

/// LLVM's back end keeps the numbers of blocks in a static table, and so spoils every module but
/// the first. A process for each also keeps its faults from the user's compilation.
static Expected<std::string> emitInChild(Module &Kernels, CodeGenFileType Kind) {
  int Pipe[2];
  if (pipe(Pipe) != 0)
    return errorCodeToError(errnoAsErrorCode());
  pid_t Child = fork();
  if (Child == 0) {
    // Clang's handlers would remove the parent's output files.
    sys::unregisterHandlers();
    remove_fatal_error_handler();
    install_fatal_error_handler(
        [](void *End, const char *Reason, bool) {
          endChild(*static_cast<int *>(End), Reason, EXIT_FAILURE);
        },
        &Pipe[1]);
    Expected<std::string> File = emitFile(Kernels, *createMachine(), Kind);
    if (!File)
      endChild(Pipe[1], toString(File.takeError()), EXIT_FAILURE);
    endChild(Pipe[1], *File, EXIT_SUCCESS);
  }
  close(Pipe[1]);
  SmallString<0> Bytes;
  Error Unread = sys::fs::readNativeFileToEOF(Pipe[0], Bytes);
  close(Pipe[0]);
  int Status = -1;
  if (Child > 0)
    sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  if (Unread)
    return Unread;
  if (Status != 0)
    return createStringError("LLVM cannot write its SPIR-V" +
                             (WIFEXITED(Status) ? ": " + Bytes.str().str() : ""));
  return std::string(Bytes);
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
  return emitInChild(**Kernels, Kind);
}

} // namespace parloop
