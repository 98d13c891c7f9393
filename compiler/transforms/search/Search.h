// A search is a loop that may end at its first match. The iteration that matches takes an exit, and
// the original loop runs that one itself, with whatever it does before it leaves. The iterations
// before it are an ordinary parallel loop, of which a launch runs as many as the runtime asks for.
#ifndef PARLOOP_COMPILER_TRANSFORMS_SEARCH_SEARCH_H
#define PARLOOP_COMPILER_TRANSFORMS_SEARCH_SEARCH_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Takes an exit in place of setting a flag after which the loop ends or does nothing. Returns
/// whether it has found one. What leads to that exit is then as cold as what leads to a `break`.
///
///   for (; i < n && !found; ++i) if (a[i] == x) found = true;
///   for (; i < n; ++i) if (at < 0 && a[i] == x) at = i;
///   for (; i < n && left > 0; ++i) left -= a[i];                no flag, but a dependence
bool exitAtFlag(LoopIR &IR);

/// If the loop is a search, has it count the iterations that its bounds and the runtime allow. Its
/// other tests become exits.
///
/// Refuses: a search that was not lowered as one, with Reason::LeavesEarly.
Outcome limitSearch(LoopIR &IR);

/// Finds the first match as a minimum in place of an exit, so that the runtime need not bisect.
/// That is for a search in which the later iterations write no array and are sure to end.
///
/// Requires: memories are resolved, and only the marked loop is a grid level.
void locateMatch(LoopIR &IR);

/// An exit that ends the search.
Stmt leaveSearch(LoopIR &IR, const llvm::Twine &Clause, Site Where);

} // namespace parloop

#endif
