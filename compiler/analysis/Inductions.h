// How the variables of one loop move, given what one pass over symbols did to them.
#ifndef PARLOOP_COMPILER_ANALYSIS_INDUCTIONS_H
#define PARLOOP_COMPILER_ANALYSIS_INDUCTIONS_H

#include "compiler/analysis/Trace.h"

namespace parloop {

/// A variable's value before a loop, and the symbol for its value at the top of an iteration.
struct LoopHead {
  const Expr *Start = nullptr, *Symbol = nullptr;
};

/// Fills Summary.Inductions from Summary.Ends, and defines the symbol of each.
void findInductions(Builder &B, const llvm::MapVector<Var *, LoopHead> &Heads,
                    LoopSummary &Summary);

/// Succeeds if \p Test compares a sum of inductions with something that the loop leaves alone.
std::optional<Counting> findCounting(Builder &B, const Expr *Test,
                                     const llvm::MapVector<Var *, LoopHead> &Heads,
                                     const LoopSummary &Summary);

/// The count as plain arithmetic; null unless the counter moves by one and cannot wrap.
const Expr *unitTripCount(Builder &B, const Counting &Counts);

/// Null unless the host can compute it.
const Expr *tripCount(Builder &B, const Counting &Counts);

} // namespace parloop

#endif
