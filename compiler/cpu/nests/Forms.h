// The ways in which a nest can run. Each fills a fresh tile, and returns false if it would not pay.
//
// In all of them, each point of the nest does its own operations in their own order. So the bits
// depend neither on the tiles nor on the threads.
#ifndef PARLOOP_COMPILER_CPU_NESTS_FORMS_H
#define PARLOOP_COMPILER_CPU_NESTS_FORMS_H

#include "compiler/cpu/nests/Tile.h"

namespace parloop::cpu {

/// Blocks a contraction for the registers and the caches.
bool formPanels(Tile &T, llvm::ArrayRef<Nest::Level> Levels, const Stmts &Body);
/// Gives consecutive iterations of one level to the lanes of a vector. Unless it \p MustGain, it
/// need only do as well as LLVM would with the innermost level.
bool formStrips(Tile &T, llvm::ArrayRef<Nest::Level> Levels, const Stmts &Body, bool MustGain);

/// Gives each lane its own copy of the private arrays, element beside element. Returns false if
/// they are too large, or have elements of several sizes.
bool interleaveArrays(Tile &T, Stmts &Body);
/// Reads before a loop what each lane would read in every iteration: a value, or a row that is too
/// far from the next lane's for a vector to load. \p Index is the level of the lanes.
void readOnce(Tile &T, Stmts &Body, Var *Index);

/// Visits the nodes that are evaluated whenever \p E is.
void walkSureParts(const Expr *E, llvm::function_ref<void(const Expr *)> Visit);
/// A guess at how often \p Loop runs.
double likelyTrips(const Stmt &Loop);

} // namespace parloop::cpu

#endif
