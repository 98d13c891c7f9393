#ifndef PARLOOP_COMPILER_PLUGIN_PIPELINE_H
#define PARLOOP_COMPILER_PLUGIN_PIPELINE_H

#include "compiler/codegen/PlanBuilder.h"
#include "compiler/plugin/Options.h"

namespace parloop {

struct CompiledLoop {
  abi::Plan Plan;
  /// No launch can find a conflict.
  bool Proved = false;
  NativeLoop Native;
  /// What the tuned kernels do.
  std::vector<std::string> Techniques = {};
  /// In the form that the user has asked to see.
  std::string Printed = {};
};

/// Takes a lowered loop through every pass, to its plan with its kernels.
Outcome compileLoop(Kernel &K, const Options &Opts, Quoter Quote, CompiledLoop &Result);

} // namespace parloop

#endif
