#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_COLDPATHS_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_COLDPATHS_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Turns the obstacles that a launch may well never reach into exits. Returns whether there were
/// any.
///
///   if (verbose) timer_start();      an exit: the launch can test the flag
///   if (x[i] < 0) puts("negative");  an exit: it looks like a warning
///   if (x[i] < 0) y[i] = f(x[i]);    stays, if `f` is not visible: it looks like the loop's work
///   if (i % 100 == 0) puts("tick");  stays: nearly every launch reaches it
///
/// Requires: the loop is simplified, so that invariant conditions are seen to be so.
bool exitOnColdPaths(LoopIR &IR);

} // namespace parloop

#endif
