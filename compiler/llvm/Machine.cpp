#include "compiler/llvm/Machine.h"

#include "compiler/llvm/LongFunctions.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace parloop {
namespace {

/// Without a handler LLVM prints warnings and exits on errors.
struct ErrorCollector final : DiagnosticHandler {
  explicit ErrorCollector(std::string &Log) : Log(Log) {}

  bool handleDiagnostics(const DiagnosticInfo &Diagnostic) override {
    if (Diagnostic.getSeverity() == DS_Error) {
      raw_string_ostream Out(Log);
      DiagnosticPrinterRawOStream Printer(Out);
      Diagnostic.print(Printer);
    }
    return true;
  }

  std::string &Log;
};

} // namespace

PassContext::PassContext(TargetMachine &Machine, PipelineTuningOptions Tuning)
    : Builder(&Machine, Tuning, std::nullopt, &Callbacks) {
  SkipsOptNone.registerCallbacks(Callbacks);
  Timing.registerCallbacks(Callbacks);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(CallGraphs);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, CallGraphs, Modules);
}

Expected<std::string> emitFile(Module &M, TargetMachine &Machine, CodeGenFileType Kind) {
  std::string Log;
  LLVMContext &Context = M.getContext();
  Context.setDiagnosticHandler(std::make_unique<ErrorCollector>(Log));
  LongBlockGate Gate(M);
  Context.setOptPassGate(Gate);
  scope_exit Restore([&] {
    Context.setDiagnosticHandler(std::make_unique<DiagnosticHandler>());
    Context.setOptPassGate(getGlobalPassGate());
  });

  SmallString<0> Bytes;
  raw_svector_ostream Out(Bytes);
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
  if (Machine.addPassesToEmitFile(Passes, Out, nullptr, Kind))
    return createStringError("this LLVM cannot write code for " + M.getTargetTriple().str());
  Passes.run(M);
  if (!Log.empty())
    return createStringError(Log);
  return std::string(Bytes);
}

} // namespace parloop
