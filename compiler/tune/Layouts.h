// The ways to lay a nest over threads. Each gives nothing if it does not suit the nest.
#ifndef PARLOOP_COMPILER_TUNE_LAYOUTS_H
#define PARLOOP_COMPILER_TUNE_LAYOUTS_H

#include "compiler/tune/Nest.h"
#include "compiler/tune/Tune.h"

namespace parloop {

/// Gives each thread several iterations of a short body, and each group its own copy of the start
/// of any array that is updated at scattered places.
std::optional<Variant> spreadIterations(Kernel &K, const Nest &N, bool WideAccesses);

/// Gives each iteration a team of threads, which share its inner loops.
///
/// Requires: inner loops are indexed, here and below.
std::optional<Variant> formTeams(Kernel &K, const Nest &N, bool WideLoads);

/// Gives each group a tile of a two-level nest around an inner loop, such as a matrix product. The
/// group fetches what a row or a column needs once, and the inner loop keeps its order.
std::optional<Variant> tileContraction(Kernel &K, const Nest &N);

/// Redirects scattered updates in \p Body to the group's memory. Returns false if there is none.
bool keepBinsInGroup(Kernel &K, Stmts &Body, Stmts &Before, Stmts &After, const Expr *&Applies);

} // namespace parloop

#endif
