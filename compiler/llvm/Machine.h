// The steps from LLVM's IR to a file that all kernel forms share.
#ifndef PARLOOP_COMPILER_LLVM_MACHINE_H
#define PARLOOP_COMPILER_LLVM_MACHINE_H

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Target/TargetMachine.h"

namespace parloop {

/// A pass builder, and the analyses that its passes run with.
struct PassContext {
  explicit PassContext(llvm::TargetMachine &Machine, llvm::PipelineTuningOptions Tuning = {});

  llvm::PassInstrumentationCallbacks Callbacks;
  llvm::OptNoneInstrumentation SkipsOptNone{/*DebugLogging=*/false};
  llvm::TimeProfilingPassesHandler Timing;
  llvm::PassBuilder Builder;
  llvm::LoopAnalysisManager Loops;
  llvm::FunctionAnalysisManager Functions;
  llvm::CGSCCAnalysisManager CallGraphs;
  llvm::ModuleAnalysisManager Modules;
};

/// An error holds what the back end has reported.
llvm::Expected<std::string> emitFile(llvm::Module &M, llvm::TargetMachine &Machine,
                                     llvm::CodeGenFileType Kind);

} // namespace parloop

#endif
