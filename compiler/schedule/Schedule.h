// Passes that free the iterations of a loop from each other and spread them over threads. They are
// declared in the order in which they run.
#ifndef PARLOOP_COMPILER_SCHEDULE_SCHEDULE_H
#define PARLOOP_COMPILER_SCHEDULE_SCHEDULE_H

#include "compiler/ir/Kernel.h"

namespace parloop {

/// Makes the marked loop a Grid, in which each iteration computes its own counters.
///
/// Ensures: K.Body is that Grid alone. Cells that the host can work out have a Final value.
/// Refuses: a loop whose number of iterations is not known when it starts.
Outcome countIterations(Kernel &K);

/// Works on a cell itself where the loop copies it, changes the copy and stores that back, as in
/// `sum = std::accumulate(first, last, sum)`.
Outcome removeWorkingCopies(Kernel &K);

/// Sorts the remaining cells into private variables and reductions.
///
/// Ensures: a variable of a Fold, or the key of a Best, is read only by its own statements.
/// Refuses: any other variable that carries a value from one iteration to the next.
Outcome findReductions(Kernel &K);

/// Gives each iteration its own copy of an outside array that it writes before it reads. An exit
/// covers the cases where that turns out to be untrue.
///
/// Requires: memories are resolved, here and below.
Outcome privatizeArrays(Kernel &K);

/// Makes `bins[f(i)] += x` and the like atomic, where iterations may meet on an element.
Outcome findUpdates(Kernel &K);

/// Refuses a dependence that is plain from the source. The launch checks the rest.
Outcome refusePlainDependences(Kernel &K);

/// Makes further grid levels of inner loops that carry no variable. Whether their accesses allow it
/// too is the launch's decision.
Outcome joinInnerLoops(Kernel &K);

/// Gives each sum or product of floats into a cell its Scale, so that no order makes it overflow.
Outcome scaleReductions(Kernel &K);

/// Fuses the multiply-adds that feed a plain sum, and notes in the kernel that there is such a sum.
///
///   for k: s += a[k] * b[k]          fused
///   for k: x += dt * f(x)            not fused, since the loop looks at x
///   for k: y[k] += a * x[k]          not fused, since each element gets one term
Outcome fuseSums(Kernel &K);

} // namespace parloop

#endif
