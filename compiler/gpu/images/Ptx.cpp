#include "compiler/gpu/images/Ptx.h"

#include "compiler/Config.h"
#include "compiler/gpu/images/Frontend.h"
#include "compiler/gpu/images/ptx/Backend.h"
#include "compiler/gpu/images/ptx/BitcodeLibrary.h"
#include "parloop/abi/Kernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace parloop {
namespace {

constexpr StringLiteral Prelude =
#include "compiler/gpu/images/ptx/Builtins.cl.inc"
#include "compiler/gpu/images/ptx/Math.cl.inc"
// Needs the two above.
#include "compiler/gpu/images/ptx/LibclcFixes.cl.inc"
    "#line 1\n";

/// Parsing all of the prelude takes longer than most kernels do. So a line that starts with
/// `IF_MENTIONED(text)` is left out unless \p OpenCL has that text.
std::string withPrelude(StringRef OpenCL) {
  std::string Text;
  for (StringRef Line : split(Prelude, '\n')) {
    if (Line.consume_front("IF_MENTIONED(")) {
      auto [Wanted, Rest] = Line.split(')');
      Line = OpenCL.contains(Wanted) ? Rest : "";
    }
    (Text += Line) += '\n';
  }
  Text.pop_back();
  return Text += OpenCL;
}

bool lacksFunctions(const Module &Kernels) {
  return any_of(Kernels, [](const Function &F) {
    return F.isDeclaration() && !F.isIntrinsic() && F.getName() != "__nvvm_reflect";
  });
}

/// Keeps the libraries open from one loop to the next.
class PtxCompiler {
public:
  PtxCompiler() { Context.setDiscardValueNames(true); }

  Expected<std::string> compile(StringRef OpenCL, MathLibrary Math, ArrayRef<std::string> Rare) {
    bool UseLibdevice = Math == MathLibrary::Best && LibdevicePath;
    Expected<std::unique_ptr<Module>> Kernels = parse(OpenCL, UseLibdevice);
    if (!Kernels)
      return Kernels.takeError();
    if (UseLibdevice)
      if (Error Fault = link(**Kernels, Libdevice, *LibdevicePath))
        return Fault;
    if (Error Fault = link(**Kernels, Libclc, config::Libclc))
      return Fault;
    return ptx::emitPtx(**Kernels, Rare);
  }

private:
  Expected<std::unique_ptr<Module>> parse(StringRef OpenCL, bool UseLibdevice) {
    TimeTraceScope Timing("parse-opencl");
    SmallVector<const char *> Flags = {
        "-triple",
        ptx::TargetTriple,
        "-target-cpu",
        ptx::TargetProcessor,
        "-target-feature",
        ptx::TargetFeatures,
        "-cl-ext=+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-ffp-contract=off",
        "-relaxed-aliasing",
        "-O3",
        "-DPARLOOP_PTX",
        "-D",
        abi::ExactDivideMacro};
    if (UseLibdevice)
      Flags.push_back("-DPARLOOP_LIBDEVICE");
    return compileOpenCL(withPrelude(OpenCL), Flags, Context);
  }

  /// Opens \p Library only if there is something to look for in it.
  Error link(Module &Kernels, std::unique_ptr<Module> &Library, StringRef Path) {
    if (!lacksFunctions(Kernels))
      return Error::success();
    if (!Library)
      if (Error Fault = ptx::openLibrary(Path, Context).moveInto(Library))
        return Fault;
    return ptx::importFunctions(Kernels, *Library);
  }

  LLVMContext Context;
  std::optional<std::string> LibdevicePath = ptx::findLibdevice();
  std::unique_ptr<Module> Libdevice, Libclc;
};

} // namespace

Expected<std::string> compileToPtx(StringRef OpenCL, MathLibrary Math, ArrayRef<std::string> Rare) {
  // Never destroyed: freeing the libraries would only delay the compiler's exit.
  static thread_local auto *Compiler = new PtxCompiler;
  return Compiler->compile(OpenCL, Math, Rare);
}

} // namespace parloop
