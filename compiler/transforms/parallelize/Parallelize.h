// Passes that free the iterations of a loop from each other, and decide which loops are parallel.
// transforms/Pipeline.cpp has their order.
#ifndef PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_PARALLELIZE_H
#define PARLOOP_COMPILER_TRANSFORMS_PARALLELIZE_PARALLELIZE_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Makes the marked loop a parallel For, in which each iteration computes its own counters.
///
/// Ensures: IR.Body is that For alone. Cells that the host can work out have a Final value.
/// Refuses: a loop whose number of iterations is not known when it starts.
Outcome countIterations(LoopIR &IR);

/// Works on a cell itself where the loop copies it, changes the copy and stores that back, as in
/// `sum = std::accumulate(first, last, sum)`.
void removeWorkingCopies(LoopIR &IR);

/// Sorts the remaining cells into private variables and reductions.
///
/// Ensures: a variable of a Fold, or the key of a Search, is read only by its own statements.
/// Refuses: any other variable that carries a value from one iteration to the next.
Outcome findReductions(LoopIR &IR);

/// Keeps a subscript that depends on data within its array, where that is a member of the
/// iteration's own record, as in `x[i].values[pivot] = ...`. The launch check then proves that
/// iterations are apart, without following their addresses. An exit covers one that is out of
/// bounds.
///
/// Requires: memories are not resolved.
void confineSubscripts(LoopIR &IR);

/// Gives each iteration its own copy of an outside array that it writes before it reads. A
/// rehearsal or an exit covers the cases where that turns out to be untrue.
///
/// Requires: memories are resolved, here and below.
/// Ensures:  only the last iteration writes the original, and only if it can be seen afterwards.
void privatizeArrays(LoopIR &IR);

/// Makes `bins[f(i)] += x` and the like atomic, where iterations may meet on an element.
///
/// Ensures: a memory with an Update has nothing but Updates, of one type and one combiner.
/// Refuses: any other use of one of the program's own atomics.
Outcome findUpdates(LoopIR &IR);

/// Refuses a dependence that is plain from the source. The launch checks the rest.
Outcome refusePlainDependences(LoopIR &IR);

/// Makes one iteration of those that change bits of one word, as in `mask[i] = x[i] > 0` with a
/// `std::vector<bool>`, so that no two threads share the word. Where each iteration changes a row
/// of bits, it joins as many rows as fill whole words, and the launch checks that they do.
void groupBits(LoopIR &IR);

/// Makes further grid levels of inner loops that carry no variable. Whether their accesses allow it
/// too is the launch's decision.
///
/// Ensures: nothing follows an inner level, and every thread may repeat what comes before it.
void joinInnerLoops(LoopIR &IR);

/// Keeps a store from the one iteration of a grid level, the pivot, whose element the others read,
/// if it is likely to leave that element as it is. An exit covers the case where it would not.
///
///   if (d[i][k] + d[k][j] < d[i][j]) d[i][j] = ...     skipped where i == k or j == k
///   d[v] = min(d[v], d[u] + w[v])                      skipped where v == u
///   if (i != k) a[i][j] = min(a[i][j], a[k][j])        left alone
///
/// Ensures: nothing is skipped in a launch whose marked loop does not reach a pivot.
void skipPivots(LoopIR &IR);

/// Fuses the multiply-adds that feed a plain sum.
///
///   for k: s += a[k] * b[k]          fused
///   for k: x += dt * f(x)            not fused, since the loop looks at x
///   for k: y[k] += a * x[k]          not fused, since each element gets one term
void fuseSums(LoopIR &IR);

/// Loads the candidate once in `if (row[j] > top) top = row[j]`. The second load would depend on
/// data, so that what a launch finds out about the rows would hold only while they do not change.
void shareLoads(LoopIR &IR);

/// Chooses the private arrays that lie in the pool: those without a constant size, and the largest
/// of the others until the rest suit a thread's stack.
void poolArrays(LoopIR &IR);

/// Gives each access to program data its Number, and drops the exits that are no longer used.
void numberAccessesAndExits(LoopIR &IR);

} // namespace parloop

#endif
