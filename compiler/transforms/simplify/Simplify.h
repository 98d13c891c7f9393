// Passes that turn inlined calls and objects back into the few statements that they amount to.
#ifndef PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_SIMPLIFY_H
#define PARLOOP_COMPILER_TRANSFORMS_SIMPLIFY_SIMPLIFY_H

#include "compiler/ir/LoopIR.h"

namespace parloop {

/// Runs the passes below, and ScalarPromoter, until nothing changes.
///
/// Ensures: no Obstacle is left, and scalars at fixed host addresses are arguments or cells.
/// Refuses: with the first obstacle that is neither dead nor on the way to an exit.
Outcome simplifyLoop(LoopIR &IR);

/// The same without promotion, for after a pass that leaves loose ends.
void cleanUp(LoopIR &IR);

/// Replaces variables by their values, where that makes the code plainer. A load that \p Stays is
/// not moved.
void propagateValues(Builder &B, Stmts &List,
                     llvm::function_ref<bool(const Expr *Load)> Stays = nullptr);

/// A store, or branches between stores if \p Place is a Select. Each side of `v[i] += x` then reads
/// only the element that it writes.
Stmt storeToChoice(Builder &B, const Expr *Place, const Expr *Value);

/// Removes constant branches, needless jumps and whatever leads only to an exit, and turns
/// branches between values into selections.
void tidyControl(Builder &B, Stmts &List);

/// Keeps the loop called \p Kept even if it does nothing.
void removeDeadCode(Stmts &List, llvm::ArrayRef<Var *> Results, unsigned Kept);

/// Turns private objects that are only used at fixed offsets into variables.
void splitObjects(Builder &B, Stmts &List);

/// Finds room for the memory that an iteration allocates, and returns whether there was any. A
/// block that is the only one of its kind at any time becomes a private array, and the others share
/// arenas. One that outlives its iteration leaves an obstacle or an exit.
///
/// Ensures: no call of Allocate, BlockBytes or Release is left.
bool placeAllocations(LoopIR &IR);

/// Gives every access a memory, and an offset in place of its pointer. One through a pointer
/// that is chosen among a few arrays, or between a private object and program data, becomes a
/// choice of accesses.
///
/// Requires: no cell that is a pointer is followed before it is assigned.
/// Refuses:  if the address of a private object is stored in program data.
Outcome resolveBases(LoopIR &IR);

/// Uses a value that has just been stored, in place of loading it again. An
/// inspector stores nothing, so it could not follow such a load.
///
/// Requires: memories are resolved.
void forwardStores(Builder &B, Stmts &List, bool OfFloats);

/// Replaces each load for which \p VariableAt gives a variable by a read of it, and each such store
/// by an assignment.
void replacePlaces(Builder &B, Stmts &List,
                   llvm::function_ref<const Expr *(const Expr *Place)> VariableAt);

/// Visits the pointers that \p List uses as values, rather than to access a fixed offset.
void walkEscapingRoots(llvm::ArrayRef<Stmt> List, llvm::function_ref<void(const Expr *)> Visit);

} // namespace parloop

#endif
