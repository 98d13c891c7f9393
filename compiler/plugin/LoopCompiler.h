#ifndef PARLOOP_COMPILER_PLUGIN_LOOPCOMPILER_H
#define PARLOOP_COMPILER_PLUGIN_LOOPCOMPILER_H

#include "compiler/frontend/FindMarks.h"
#include "compiler/plugin/Options.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace parloop {

/// Compiles every marked loop, reports on each, and then rewrites those that can run in parallel.
void compileMarkedLoops(clang::CompilerInstance &Clang, const Options &Opts, const Marks &Found);

} // namespace parloop

#endif
