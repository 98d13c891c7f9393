#include "compiler/plugin/Pipeline.h"

#include "compiler/analysis/Dependence.h"
#include "compiler/transforms/Pipeline.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace parloop {

Outcome compileLoop(LoopIR &IR, const Options &Opts, PassRunner &Runner, Quoter Quote,
                    CompiledLoop &Result) {
  if (Outcome Refused = parallelize(IR, Runner))
    return Refused;
  ParallelLoop Loop(IR);
  PlanBuilder Plans(Loop, Quote);
  if (Outcome Refused = gpu::compile(Loop, Opts.Gpu, Runner, Plans, Result.Gpu))
    return Refused;
  if (Outcome Refused = cpu::compile(Loop, Opts.EmbedsCpu, Runner, Plans, Result.Native))
    return Refused;
  Result.Plan = std::move(Plans).finish();
  Result.Plan.RequireParallel = Opts.RequireParallel;
  Result.Plan.Quiet = Opts.Quiet;
  Result.Proved = isProvedIndependent(IR, Loop.Accesses);
  return std::nullopt;
}

Error checkPassNames(const Options &Opts) {
  std::vector<StringRef> Names = {AllPasses, LoweringPass};
  for (auto *NamesOfPipeline : {neutralPassNames, gpu::passNames, cpu::passNames})
    append_range(Names, NamesOfPipeline());
  for (const std::string &Wanted : Opts.PrintAfter)
    if (!is_contained(Names, Wanted))
      return refuseValue("print-after", Wanted, Names);
  return Error::success();
}

} // namespace parloop
