#ifndef PARLOOP_COMPILER_PLUGIN_LOOPCOMPILER_H
#define PARLOOP_COMPILER_PLUGIN_LOOPCOMPILER_H

#include "compiler/frontend/FindMarks.h"
#include "compiler/frontend/OtherFiles.h"
#include "compiler/plugin/Options.h"

namespace parloop {

/// Compiles every marked loop, reports on each, and then rewrites those that can run in parallel.
/// Returns those that wait for other files.
std::vector<link::WaitingLoop> compileMarkedLoops(const Options &Opts, const Marks &Found,
                                                  OtherFiles &Others);

} // namespace parloop

#endif
