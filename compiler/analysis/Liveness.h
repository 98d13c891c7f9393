#ifndef PARLOOP_COMPILER_ANALYSIS_LIVENESS_H
#define PARLOOP_COMPILER_ANALYSIS_LIVENESS_H

#include "compiler/ir/Stmt.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SparseBitVector.h"

namespace parloop {

/// Variables, by Id.
using VarSet = llvm::SparseBitVector<>;

/// The variables that \p List may read before it assigns them.
VarSet exposedIn(llvm::ArrayRef<Stmt> List);

/// For each Call in \p List, the variables that may be read after it.
llvm::DenseMap<const Stmt *, VarSet> liveAfterCalls(llvm::ArrayRef<Stmt> List);

/// The statements that contribute nothing to memory, to an exit or to \p Results. The loop called
/// \p Kept is never one of them.
llvm::DenseSet<const Stmt *> findDeadStatements(llvm::ArrayRef<Stmt> List,
                                                llvm::ArrayRef<Var *> Results, unsigned Kept);

} // namespace parloop

#endif
