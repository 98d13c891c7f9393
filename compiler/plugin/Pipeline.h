#ifndef PARLOOP_COMPILER_PLUGIN_PIPELINE_H
#define PARLOOP_COMPILER_PLUGIN_PIPELINE_H

#include "compiler/cpu/Pipeline.h"
#include "compiler/gpu/Pipeline.h"
#include "compiler/plugin/Options.h"

namespace parloop {

/// What `--print-after` calls lowering, which comes before the pipelines.
inline constexpr llvm::StringLiteral LoweringPass = "lower";

struct CompiledLoop {
  abi::Plan Plan;
  /// No launch can find a conflict.
  bool Proved = false;
  gpu::Report Gpu;
  cpu::NativeLoop Native;
};

/// Takes a lowered loop through the target-neutral pipeline and then each back end's, to its plan.
Outcome compileLoop(LoopIR &IR, const Options &Opts, PassRunner &Runner, Quoter Quote,
                    CompiledLoop &Result);

/// Fails, with a list of the passes, if `--print-after` names one that there is not.
llvm::Error checkPassNames(const Options &Opts);

} // namespace parloop

#endif
